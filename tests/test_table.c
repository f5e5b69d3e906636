/* Tables: how they are read, and how a model reads later ones. */
#include "rows.h"

#include <zlib.h>

#define PETS "mass,coat,legs,kind\n1.5,short,4,cat\n9,long,,dog\n,,2,bird\n4.5,short,3,cat\n"

static const double pets[] = {1.5, 0, 0, 1, 4, 9, 0, 1, 0, 3, 5, 1, 0, 0, 2, 4.5, 0, 0, 1, 3};

static const lc_dataset_t *read_text(const char *contents, const char *options)
{
    return read_path(file_of(contents), options);
}

/* `model` may be NULL; `option` is one NAME=VALUE, or empty. */
static lc_status_t try_read(const lc_model_t *model, const char *contents, const char *option,
                            lc_dataset_t **result)
{
    lc_params_t *params = nullptr;
    lc_dataset_t *dataset = nullptr;
    OK(model ? lc_params_new_reader_for(model, &params, &error)
             : lc_params_new_reader(&params, &error));
    if (*option)
        OK(lc_params_set(params, text("%.*s", (int)strcspn(option, "="), option),
                         strchr(option, '=') + 1, &error));
    const lc_status_t status = lc_dataset_read(file_of(contents), params, &dataset, &error);
    lc_params_free(params);
    if (dataset)
        keep_dataset(dataset);
    if (result)
        *result = dataset;
    return status;
}

static const lc_dataset_t *read_for(const lc_model_t *model, const char *contents)
{
    lc_dataset_t *dataset = nullptr;
    OK(try_read(model, contents, "", &dataset));
    return dataset;
}

static bool has_note(const lc_dataset_t *dataset, const char *words)
{
    int32_t i = 0;
    while (lc_dataset_note(dataset, i) && !strstr(lc_dataset_note(dataset, i), words))
        i++;
    return lc_dataset_note(dataset, i) != nullptr;
}

/* Rows from a format that takes the number of the row and then its parity. */
static const char *repeated(const char *header, const char *format, int rows)
{
    char *all = zeros(100L * (rows + 1), 1), *end = stpcpy(all, header);
    for (int i = 0; i < rows; i++)
        end += sprintf(end, format, i, i % 2);
    return all;
}

TEST(every_spelling_gives_the_same_rows)
{
    const char *const spellings[] = {
        PETS,
        "1.5, short, 4, cat\n9, long, ?, dog\nNA, n/a, 2, bird\n4.5, short, 3, cat",
        "\uFEFFmass;coat;legs;kind\r\n1,5;short;4;cat\r\n9;long;;dog\r\n\r\n;;2;bird\r\n4,5;short;"
        "3;cat\r\n;;;\r\n",
        "mass\tcoat\tlegs\tkind\r1.5\tshort\t4\tcat\r9\tlong\t\tdog\r\t\t2\tbird\r45e-"
        "1\tshort\t3\tcat\r",
        "My "
        "\"pets\"\nSaved,today\n\nmass,coat,legs,kind\n1.5,short,4,cat,\n9,long,,dog,\n,,2,bird,"
        "\n4.5,short,3,cat,\n",
        "Pets,,,\n\"mass, kg\",\"coat\ntype\",legs,kind\n\"1,5\",\" short "
        "\",4,cat\n9,long,\"\",dog\n,,2,bird\n\"4,5\",short,3,cat\n"};
    for (int i = 0; i < COUNT(spellings); i++) {
        const lc_dataset_t *dataset = read_text(spellings[i], "");
        check_rows(dataset, 4, 5, pets);
        assert_string_equal(lc_dataset_label(dataset, 2), "bird");
    }
    const lc_dataset_t *dataset = read_text(PETS, "");
    const char *const names[] = {"mass", "coat=", "coat=long", "coat=short", "legs"};
    for (int j = 0; j < COUNT(names); j++)
        assert_string_equal(lc_dataset_column_name(dataset, j), names[j]);
    assert_null(lc_dataset_column_name(dataset, COUNT(names)));
    assert_true(has_note(dataset, "training mean: mass (1), legs (1)"));
}

/* A tab before a row changes nothing, but sends it through libcsv. */
TEST(plain_rows_are_read_as_libcsv_reads_them)
{
    enum { ROWS = 6000, COLUMNS = 6 };
    static const char *const numbers[] = {"%.0f", "%.2f", " %.17g ", "%+.3e", "\"%g\"", "%.25f",
                                          "",     "NA",   "\" \"",   "-9",    "%.1f\t"},
                             *const texts[] = {
                                 "a%.0f",  " \"b %.0f \"",  "\"c,%.0f\"",
                                 "é%.0f ", "%.0f",          "",
                                 "?",      "\"d\"\"%.0f\"", "\"e\n1,a,2,a,3,%.0f\n\""};
    char *both[] = {zeros(ROWS, 300), zeros(ROWS, 300)}, *ends[] = {both[0], both[1]};
    for (int i = 0; i < ROWS; i++) {
        char row[300], *end = row;
        for (int j = 0; j < COLUMNS; j++) {
            const double pick = pow(uniform(), 3);
            end += sprintf(end,
                           j % 2 ? texts[(int)(pick * COUNT(texts))]
                                 : numbers[(int)(pick * COUNT(numbers))],
                           normal() * (j % 2 ? 2 : 500));
            end = stpcpy(end, j + 1 < COLUMNS ? "," : i % 50 ? "\r\n" : "\n,,,,,\n\n");
        }
        for (int k = 0; k < COUNT(both); k++)
            ends[k] = stpcpy(stpcpy(ends[k], k ? "\t" : ""), row);
    }
    const char *options = "header=false separator=comma missing=-9 threads=";
    const lc_dataset_t *wanted = read_text(both[1], text("%s1", options));
    for (int threads = 1; threads <= 4; threads += 3) {
        const lc_dataset_t *found = read_text(both[0], text("%s%d", options, threads));
        const size_t entries = (size_t)lc_dataset_entries(wanted);
        assert_int_equal(lc_dataset_entries(found), ROWS * (COLUMNS - 1));
        assert_memory_equal(found->matrix.values, wanted->matrix.values, entries * sizeof(double));
        assert_memory_equal(found->matrix.indices, wanted->matrix.indices,
                            entries * sizeof(int32_t));
        assert_memory_equal(found->labels.codes, wanted->labels.codes, ROWS * sizeof(int32_t));
        for (int32_t i = 0; lc_dataset_note(wanted, i); i++)
            assert_string_equal(lc_dataset_note(found, i), lc_dataset_note(wanted, i));
    }
}

TEST(tables_and_svmlight_text_are_told_apart)
{
    assert_non_null(read_text("t,x,y\n2020-01-01 12:30,1,a\n2020-01-02 12:30,2,b\n", "")->schema);
    assert_non_null(read_text("a\t12:30\t1\nb\t12:30\t2\n", "")->schema);
    assert_null(read_text("# a, b\n1\t1:2\t2:3 # c, d\n2\n", "")->schema);
    assert_non_null(read_text("a\t1:2\nb\t1:2\na\t1:3\n", "format=table")->schema);
    FAILS(try_read(nullptr, PETS, "format=svmlight", nullptr), LC_ERROR_FORMAT, "is not one label");
    FAILS(try_read(nullptr, "1 1:1\n", "label=2", nullptr), LC_ERROR_OPTION, "only to a table");
}

TEST(options_give_columns_their_roles)
{
    const char *table = "y,w,zip,who,note,x\n0.5,1,01,p,a,2\n1.5,3,1,q,b,-9\n2,3,01,p,c,6\n";
    const lc_dataset_t *dataset =
        read_text(table, "label=1 weights=W groups=who ignore=note categories=zip missing=-9.0");
    check_rows(dataset, 3, 3, (double[]){1, 0, 2, 0, 1, 5, 1, 0, 6});
    assert_memory_equal(dataset->labels.targets, ((double[]){0.5, 1.5, 2}), 3 * sizeof(double));
    assert_memory_equal(dataset->weights, ((double[]){1, 3, 3}), 3 * sizeof(double));
    assert_true(dataset->groups[0] == dataset->groups[2] &&
                dataset->groups[0] != dataset->groups[1]);
    assert_string_equal(lc_dataset_label(read_text(table, "label=y categories=y"), 1), "1.5");
    check_rows(read_text("1,2\n3,4\n", "label=none"), 2, 2, (double[]){1, 2, 3, 4});
    check_rows(read_text("1,2\n3,4\n", "header=true"), 1, 1, (double[]){3});
    check_rows(read_text("x;y\n1,250;a\n", "decimal=comma"), 1, 1, (double[]){1.25});
    check_rows(read_text("a;b,1\na;b,2\n", "separator=comma"), 2, 1, (double[]){1, 1});
    assert_string_equal(lc_dataset_label(read_text("1,5'10\"\n", ""), 0), "5'10\"");
    assert_string_equal(lc_dataset_label(read_text("1,\xe9\n", "encoding=latin1"), 0), "é");
    assert_string_equal(lc_dataset_label(read_path(file_of_bytes("\xff\xfe"
                                                                 "1\0,\0\xe9\0",
                                                                 8),
                                                   "encoding=utf-16"),
                                         0),
                        "é");
}

TEST(a_mistake_is_refused_with_its_line)
{
    const char *const cases[][3] = {
        {"a,b,y\n1,2,u\n\n3,v\n4,5,u\n", "", "line 4 has 2 cells, but the table has 3"},
        {"a,b,y\n1,\"x\ny\",u\n3,4,5,v\n4,z,u\n", "", "line 4 has 4 cells"},
        {"1,2\n1,2,u\n3,4,v\n", "", "line 1 has 2 cells"},
        {"a,y\n1,2,u\n3,4,v\n", "header=true", "header on line 1 has 2 cells"},
        {"a,y\n1,\"u\n2,\"v\"\n", "", "line 2 opens a quote"},
        {"a,y\n1,u\n2,\"v\n", "", "line 3 opens a quote"},
        {"a,y\n1,u\n2.O,v\n3,u\n", "", "line 3: '2.O' in the column 'a' is not a plain number"},
        {"a,y\n1,u\n1e999,v\n3,u\n", "", "line 3: '1e999'"},
        {"a,y\n1,1\n2,l\n3,0\n", "", "line 3: 'l' in the column 'y'"},
        {"a,b,y\n1,\"1,200.5\",u\n2,\"3,400.5\",v\n", "", "line 2: '1,200.5'"},
        {"a;y\n1,250;u\n2;v\n", "", "line 2: the mark in '1,250' may part thousands"},
        {"a;y\n1.250;u\n2;v\n", "", "set decimal to point"},
        {"a;y\n1,5;u\n2.5;v\n", "", "line 2 has '1,5' and line 3 has '2.5'"},
        {"1,x,u\n2,3,v\n4,5,u\n", "", "line 1, with 'x' in column 2, may be a header"},
        {"a,y\n1,u\n2,v\n3,Total\n", "", "line 4, with 'Total'"},
        {"a,a,y\n1,2,u\n", "", "two columns have the name 'a'"},
        {"a,y\n1,u\n2,\xe9\n", "", "line 3 is not UTF-8"},
        {"a,y\n1,u\n2,\xe9\n", "encoding=ascii", "line 3 is not ascii"}};
    for (int i = 0; i < COUNT(cases); i++)
        FAILS(try_read(nullptr, cases[i][0], cases[i][1], nullptr), LC_ERROR_FORMAT, cases[i][2]);
    FAILS(try_read(nullptr, repeated("b,a,y\n", "1,%d kg,%d\n", 30), "", nullptr), LC_ERROR_FORMAT,
          "line 2: '0 kg'");
    const char *const late[][2] = {{"1,2\n", "has 2 cells"},
                                   {"1,2,u,\n", "has 4 cells"},
                                   {"1,2x,u\n", "line 902: '2x'"},
                                   {"1,2,\xe9\n", "line 902 is not UTF-8"}};
    for (int i = 0; i < COUNT(late); i++)
        FAILS(try_read(nullptr, text("%s%s", repeated("a,b,y\n", "%d,%d,u\n", 900), late[i][0]), "",
                       nullptr),
              LC_ERROR_FORMAT, late[i][1]);
    FAILS(try_read(nullptr, PETS, "label=knid", nullptr), LC_ERROR_OPTION, "is 'kind'");
    FAILS(try_read(nullptr, PETS, "label=0", nullptr), LC_ERROR_OPTION, "column '0'");
    FAILS(try_read(nullptr, PETS, "encoding=runes", nullptr), LC_ERROR_OPTION,
          "no encoding 'runes'");
    FAILS(try_read(nullptr, PETS, "weights=legs", nullptr), LC_ERROR_DATA, "line 3: the weight");
    FAILS(try_read(nullptr, PETS, "groups=coat", nullptr), LC_ERROR_DATA, "line 4: the group");
    FAILS(try_read(nullptr, PETS, "ignore=1,2,3", nullptr), LC_ERROR_DATA,
          "no column to learn from");
}

TEST(many_different_texts_do_not_blow_up_the_matrix)
{
    const char *table = repeated("id,x,y\n", "p%d,1,%d\n", 3000);
    const lc_dataset_t *dataset = read_text(table, "");
    assert_int_equal(lc_dataset_columns(dataset), 1);
    assert_true(has_note(dataset, "left out: id (identifiers)"));
    dataset = read_text(table, "categories=id");
    assert_int_equal(lc_dataset_columns(dataset), 3001);
    assert_int_equal(lc_dataset_entries(dataset), 2 * 3000);

    const char *rows = repeated("", "p%d,1,%d\n", 1500);
    dataset = read_text(text("id,x,y\n%s%sp999,1,0\n", rows, rows), "");
    assert_int_equal(lc_dataset_columns(dataset), 1001);
    assert_string_equal(lc_dataset_column_name(dataset, 999), "id=p999");
    assert_true(
        has_note(read_text("x,y\n1,cat\n2,cat\n3,Cat.\n", ""), "'Cat.' (line 4) and 'cat'"));
}

TEST(row_numbers_identifiers_and_dates_are_left_out_unless_declared)
{
    const char *const cases[][4] = {{"Index", "%d", "row numbers", "numbers"},
                                    {"", "%d7", "identifiers", "numbers"},
                                    {"Unnamed: 0", "%d7", "identifiers", "numbers"},
                                    {"PassengerId", "9%d", "identifiers", "numbers"},
                                    {"order_id", "%d123456789012345678", "identifiers", "numbers"},
                                    {"ID client", "%d0", "identifiers", "categories"},
                                    {"day", "2024-03-%02d", "dates", "categories"},
                                    {"day", "2024-03-01T12:%02d:00Z", "dates", "categories"},
                                    {"day", "%02d.03.2024", "dates", "categories"},
                                    {"day", "%02d.06.23", "dates", "categories"},
                                    {"day", "3/%d/24 12:00", "dates", "categories"},
                                    {"day", "\"March %d, 2024\"", "dates", "categories"}};
    for (int i = 0; i < COUNT(cases); i++) {
        const char *table =
            repeated(text("%s,x,y\n", cases[i][0]), text("%s,1,%%d\n", cases[i][1]), 30);
        const lc_dataset_t *dataset = read_text(table, "");
        assert_int_equal(lc_dataset_columns(dataset), 1);
        const char *remedy =
            strcmp(cases[i][2], "dates") == 0 ? "" : "; the option numbers keeps it";
        assert_true(has_note(dataset, "left out: ") &&
                    has_note(dataset, text("(%s%s)", cases[i][2], remedy)));
        assert_int_equal(lc_dataset_columns(read_text(table, text("%s=1", cases[i][3]))),
                         strcmp(cases[i][3], "numbers") == 0 ? 2 : 31);
    }
    FAILS(try_read(nullptr, PETS, "numbers=coat", nullptr), LC_ERROR_FORMAT, "line 2: 'short'");
}

TEST(amounts_are_kept_and_identifiers_that_recur_are_categories)
{
    const char *const kept[][2] = {
        {"year,x,y\n", "19%02d,1,%d\n"}, {"x,day,y\n", "1,%d,%d\n"},
        {"month,x,y\n", "%d,1,%d\n"},    {"", "%d,1,%d\n"},
        {"paid,x,y\n", "%d0,1,%d\n"},    {"GRID,x,y\n", "%d0,1,%d\n"},
        {"idle,x,y\n", "%d0,1,%d\n"},    {"pipe_id,x,y\n", "%d0.5,1,%d\n"}};
    for (int i = 0; i < COUNT(kept); i++) {
        const lc_dataset_t *dataset = read_text(repeated(kept[i][0], kept[i][1], 30), "");
        assert_int_equal(lc_dataset_columns(dataset), 2);
        assert_true(has_note(dataset, "only count the rows") == (i < 4));
    }
    assert_int_equal(lc_dataset_columns(read_text(repeated("row,y\n", "%d,%d\n", 30), "")), 1);
    const lc_model_t *model = fit(read_text("shop_id,y\n7,a\n30,b\n7,a\n30,b\n", ""), "logistic");
    check_rows(read_for(model, "shop_id\n7.0\n30\n"), 2, 2, (double[]){0, 1, 1, 0});
}

TEST(a_few_values_that_look_like_dates_are_categories)
{
    const lc_dataset_t *dataset =
        read_text(repeated("y,npk,day\n", "%1$d,2%2$d/10/5,1%2$d.06.23\n", 30), "label=y");
    assert_int_equal(lc_dataset_columns(dataset), 4);
    assert_string_equal(lc_dataset_column_name(dataset, 1), "npk=21/10/5");
}

TEST(identifiers_too_long_for_a_double_stay_apart)
{
    const char *const stems[] = {"123456789012345679", "900719925474099"};
    for (int i = 0; i < COUNT(stems); i++) {
        const char *format = text("%%2$d,%s%%1$d\n", stems[i]), *rows = repeated("", format, 5);
        const lc_model_t *model =
            fit(read_text(text("y,big_id\n%s%s%s0,7\n", rows, rows, rows), "label=y"), "logistic");
        double wanted[12] = {0};
        wanted[3 + i] = 1; /* 7 sorts before the second stem */
        check_rows(read_for(model, text("big_id\n%s3\n%s5\n", stems[i], stems[i])), 2, 6, wanted);
    }
}

TEST(a_default_label_of_dates_gets_a_warning)
{
    const char *table = repeated("x,day\n", "1,2023-06-%02d\n", 30),
               *warning = "warning: the column 'day' holds dates";
    assert_true(has_note(read_text(table, ""), warning));
    assert_false(has_note(read_text(table, "label=day"), warning));
}

TEST(a_row_without_a_label_takes_no_part)
{
    const lc_dataset_t *gappy = read_text(PETS "70,long,9,\n", "");
    assert_null(lc_dataset_label(gappy, 4));
    const lc_model_t *model = fit(gappy, "logistic"),
                     *without = fit(read_text(PETS, ""), "logistic");
    assert_true(same_bytes(model, without));
    assert_int_equal(scores_of(model, gappy).rows, 5);
    NEAR(metric_of(model, gappy, "log_loss"), metric_of(model, read_text(PETS, ""), "log_loss"),
         1e-12);
}

TEST(only_numbers_are_standardised_by_default)
{
    const lc_dataset_t *dataset = read_text(PETS, "");
    const lc_model_t *model = fit(dataset, "svm");
    const double shift[] = {5, 0, 0, 0, 3}, scale[] = {1 / sqrt(28.5 / 4), 1, 1, 1, sqrt(2)};
    for (int j = 0; j < COUNT(shift); j++) {
        NEAR(array_of(model, "shift").at[j], shift[j], 1e-12);
        NEAR(array_of(model, "scale").at[j], scale[j], 1e-12);
    }
    NEAR(array_of(fit(dataset, "svm scale=standard"), "scale").at[3], 2, 1e-12);
    int64_t size = 0;
    assert_int_not_equal(
        lc_model_array_shape(fit(dataset, "svm scale=none"), "scale", &size, &size, nullptr),
        LC_OK);
    fit(read_text("2,1,a\n1,2,b\n", ""), "svm kernel=precomputed");
}

TEST(a_saved_model_reads_new_tables_as_it_was_trained)
{
    const char *const tables[] = {"kind,LEGS,extra,coat,mass\ncat,7,x,long,\n,,y,curly,1\n",
                                  "mass;coat;legs\n;long;7\n1,0;curly;\n",
                                  "?,long,7,cat\n1,curly,?,dog\n", ",long,7\n1,curly,\n"};
    const double encoded[] = {5, 0, 1, 0, 7, 1, 0, 0, 0, 3};
    for (const char *const *recipe = learners; *recipe; recipe++) {
        const lc_model_t *model = fit(read_text(PETS, ""), *recipe);
        const lc_model_t *loaded = reloaded(model);
        assert_true(same_bytes(loaded, model));
        assert_string_equal(lc_model_column_name(loaded, 2), "coat=long");
        const array_t wanted = scores_of(model, dense(table_of(2, 5, encoded, nullptr)));
        for (int i = 0; i < COUNT(tables); i++) {
            const lc_dataset_t *dataset = read_for(loaded, tables[i]);
            check_rows(dataset, 2, 5, encoded);
            assert_true(has_note(dataset, "all zeros: "));
            NEAR(largest_difference(scores_of(loaded, dataset), wanted), 0, 1e-5);
        }
    }
    const lc_model_t *model = fit(read_text("a,b,y\nu,1,p\nv,2,q\n", "categories=b"), "logistic");
    check_rows(read_for(model, "v,2.0"), 1, 4, (double[]){0, 1, 0, 1});
    check_rows(read_for(model, "b,a\n1,v"), 1, 4, (double[]){0, 1, 1, 0});
    check_rows(read_for(model, "b,a\n"), 0, 4, nullptr);
    model = fit(read_text("a,b,y\nTrue,m,p\nFalse,s,q\n", ""), "logistic");
    check_rows(read_for(model, "a,b\nTRUE,M"), 1, 4, (double[]){0, 1, 0, 0});
}

TEST(another_encoding_is_never_used_in_silence)
{
    const lc_model_t *model = fit(read_text(PETS, ""), "perceptron");
    lc_model_t *next = nullptr;
    lc_metrics_t *metrics = nullptr;
    const char *const others[] = {"mass,coat,legs,kind\n1,short,4,cat\n2,,4,dog\n3,bald,4,cat\n",
                                  PETS "7,long,4,dog\n"};
    for (int i = 0; i < COUNT(others); i++) {
        const lc_dataset_t *other = read_text(others[i], "");
        FAILS(lc_evaluate(model, other, 1, &metrics, &error), LC_ERROR_DATA, "not the model's");
        FAILS(lc_fit_continue(model, other, nullptr, &next, &error), LC_ERROR_DATA,
              "not the model's");
        OK(lc_fit_continue(model, read_for(model, others[i]), nullptr, &next, &error));
        check_rows(read_for(keep_model(next), PETS), 4, 5, pets);
    }
    lc_params_t *params = params_of("logistic");
    lc_params_borrow_warm_start(params, fit(read_text(PETS, ""), "logistic"));
    FAILS(lc_fit(read_text(others[0], ""), params, &next, &error), LC_ERROR_ARGUMENT, "categories");
    fit_with(read_text(others[1], ""), params);

    const lc_dataset_t *pairs = read_text("cat 1:1\ndog 5:1\n", "");
    FAILS(lc_evaluate(model, pairs, 1, &metrics, &error), LC_ERROR_DATA, "trained on a table");
    FAILS(lc_evaluate(fit(pairs, "svm"), read_text(PETS, ""), 1, &metrics, &error), LC_ERROR_DATA,
          "not trained on one");
    FAILS(try_read(model, "mass,legs,kind\n1,2,cat\n", "", nullptr), LC_ERROR_DATA,
          "needs the column 'coat'");
    FAILS(try_read(model, "1,2\n", "", nullptr), LC_ERROR_DATA, "line 1 has 2 cells");
    FAILS(try_read(model, "mass,coat,legs\nbig,long,2\n", "", nullptr), LC_ERROR_FORMAT,
          "line 2: 'big'");
    FAILS(try_read(model, PETS, "ignore=legs", nullptr), LC_ERROR_OPTION, "the role 'number'");
    FAILS(lc_evaluate(model, read_for(model, "\n1,long,4,dog.\n"), 1, &metrics, &error),
          LC_ERROR_DATA, "line 2 has 'dog.' where the model has 'dog'");
}

TEST(a_fold_fills_from_its_own_rows)
{
    const lc_dataset_t *dataset = read_text(PETS, "");
    lc_dataset_t fold = *dataset;
    fold.weights = (double[]){3, 0, 1, 1};
    lc_arena_t arena = {0};
    OK(lc_dataset_refill(&fold, &arena, &error));
    check_rows(&fold, 4, 5,
               (double[]){1.5, 0, 0, 1, 4, 9, 0, 1, 0, 3.4, 2.25, 1, 0, 0, 2, 4.5, 0, 0, 1, 3});
    lc_arena_release(&arena);
    check_rows(dataset, 4, 5, pets);
}

TEST(a_damaged_schema_is_refused_or_safe)
{
    const lc_model_t *model = fit(read_text(PETS, ""), "logistic");
    const int64_t count = lc_model_byte_count(model);
    const unsigned char *original = bytes_of(model);
    unsigned char *bytes = bytes_of(model);
    const int32_t values[] = {INT32_MAX, -1, 0, 1, 2, 3, 4, 5};
    const unsigned char *start = memmem(original, (size_t)count, "TABL", 4),
                        *end = memmem(original, (size_t)count, "RULE", 4);
    int refused = 0;
    for (int64_t trial = 0; trial < (end - start) * COUNT(values); trial++) {
        memcpy(bytes, original, (size_t)count);
        memcpy(bytes + (start - original) + trial / COUNT(values), &values[trial % COUNT(values)],
               sizeof *values);
        const uint64_t sum = crc32_z(0, bytes, (size_t)count - 8);
        for (int i = 0; i < 8; i++)
            bytes[count - 8 + i] = (unsigned char)(sum >> (8 * i));
        lc_model_t *loaded = nullptr;
        const lc_status_t status = lc_model_from_bytes(bytes, count, &loaded, nullptr);
        assert_true(status == LC_OK || status == LC_ERROR_FORMAT);
        refused += status != LC_OK;
        lc_dataset_t *dataset = nullptr;
        if (loaded && try_read(loaded, PETS, "", &dataset) == LC_OK)
            assert_int_equal(lc_dataset_columns(dataset), lc_model_columns(loaded));
        lc_error_free(error);
        error = nullptr;
        lc_model_free(loaded);
    }
    assert_true(refused > end - start);
}

TEST(a_byte_order_mark_where_two_files_were_joined_is_not_part_of_a_cell)
{
    const lc_dataset_t *dataset = read_path(file_of("y,x\nu,1\nv,2\n\xEF\xBB\xBFu,3\n"), "label=y");
    assert_string_equal(lc_dataset_label(dataset, 2), "u");
}

RUN(CASE(a_byte_order_mark_where_two_files_were_joined_is_not_part_of_a_cell),
    CASE(every_spelling_gives_the_same_rows), CASE(plain_rows_are_read_as_libcsv_reads_them),
    CASE(tables_and_svmlight_text_are_told_apart), CASE(options_give_columns_their_roles),
    CASE(a_mistake_is_refused_with_its_line), CASE(many_different_texts_do_not_blow_up_the_matrix),
    CASE(row_numbers_identifiers_and_dates_are_left_out_unless_declared),
    CASE(amounts_are_kept_and_identifiers_that_recur_are_categories),
    CASE(a_few_values_that_look_like_dates_are_categories),
    CASE(identifiers_too_long_for_a_double_stay_apart),
    CASE(a_default_label_of_dates_gets_a_warning), CASE(a_row_without_a_label_takes_no_part),
    CASE(only_numbers_are_standardised_by_default),
    CASE(a_saved_model_reads_new_tables_as_it_was_trained),
    CASE(another_encoding_is_never_used_in_silence), CASE(a_fold_fills_from_its_own_rows),
    CASE(a_damaged_schema_is_refused_or_safe))
