//! The C ABI of linclass, in the order of `linclass.h`, which documents every call.
//!
//! The crate `linclass` is the safe interface.

#![no_std]
#![allow(non_camel_case_types)]

use core::ffi::{c_char, c_void};
use core::marker::{PhantomData, PhantomPinned};

macro_rules! opaque {
    ($($name:ident),*) => {$(
        #[repr(C)]
        pub struct $name {
            _data: [u8; 0],
            _foreign: PhantomData<(*mut u8, PhantomPinned)>,
        }
    )*};
}

opaque!(
    lc_error_t,
    lc_params_t,
    lc_cancel_t,
    lc_dataset_t,
    lc_reader_t,
    lc_model_t,
    lc_metrics_t,
    lc_search_t,
    lc_features_t
);

pub type lc_status_t = i32;
pub const LC_OK: lc_status_t = 0;
pub const LC_ERROR_ARGUMENT: lc_status_t = 1;
pub const LC_ERROR_OPTION: lc_status_t = 2;
pub const LC_ERROR_DATA: lc_status_t = 3;
pub const LC_ERROR_RANGE: lc_status_t = 4;
pub const LC_ERROR_IO: lc_status_t = 5;
pub const LC_ERROR_FORMAT: lc_status_t = 6;
pub const LC_ERROR_MEMORY: lc_status_t = 7;
pub const LC_ERROR_CANCELLED: lc_status_t = 8;
pub const LC_ERROR_CALLBACK: lc_status_t = 9;

pub type lc_field_t = i32;
pub const LC_FIELD_VALUE: lc_field_t = 0;
pub const LC_FIELD_DEFAULT: lc_field_t = 1;
pub const LC_FIELD_TYPE: lc_field_t = 2;
pub const LC_FIELD_WORDS: lc_field_t = 3;
pub const LC_FIELD_RANGE: lc_field_t = 4;
pub const LC_FIELD_HELP: lc_field_t = 5;

pub type lc_type_t = i32;
pub const LC_F32: lc_type_t = 1;
pub const LC_F64: lc_type_t = 2;
pub const LC_I32: lc_type_t = 3;
pub const LC_I64: lc_type_t = 4;

pub type lc_order_t = i32;
pub const LC_ROW_MAJOR: lc_order_t = 1;
pub const LC_COLUMN_MAJOR: lc_order_t = 2;

pub type lc_output_t = i32;
pub const LC_OUTPUT_PREDICTION: lc_output_t = 0;
pub const LC_OUTPUT_SCORES: lc_output_t = 1;
pub const LC_OUTPUT_PROBABILITIES: lc_output_t = 2;
pub const LC_OUTPUT_MARGINS: lc_output_t = 3;
pub const LC_OUTPUT_DISTANCES: lc_output_t = 4;
pub const LC_OUTPUT_CONFIDENCE: lc_output_t = 5;
pub const LC_OUTPUT_WINNER: lc_output_t = 6;
pub const LC_OUTPUT_PROJECTION: lc_output_t = 7;

pub type lc_progress_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        fraction: f64,
        iteration: i64,
        objective: f64,
        gap: f64,
    ) -> i32,
>;
pub type lc_kernel_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        a: *const f64,
        a_rows: i64,
        b: *const f64,
        b_rows: i64,
        columns: i64,
        out: *mut f64,
    ) -> i32,
>;
pub type lc_poll_fn = Option<unsafe extern "C" fn(user: *mut c_void) -> i32>;
pub type lc_sum_fn =
    Option<unsafe extern "C" fn(user: *mut c_void, values: *mut f64, count: i64) -> i32>;
pub type lc_decode_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        example: i64,
        weights: *const f64,
        wrong: *mut i32,
    ) -> i32,
>;
pub type lc_describe_fn = Option<
    unsafe extern "C" fn(
        user: *mut c_void,
        example: i64,
        truth: i32,
        phi: *mut lc_features_t,
    ) -> i32,
>;

unsafe extern "C" {
    // Library
    pub fn lc_version() -> *const c_char;
    pub fn lc_instruction_set() -> *const c_char;
    pub fn lc_blas_core() -> *const c_char;

    // Errors
    pub fn lc_error_status(error: *const lc_error_t) -> lc_status_t;
    pub fn lc_error_message(error: *const lc_error_t) -> *const c_char;
    pub fn lc_error_free(error: *mut lc_error_t);

    // Kinds and options
    pub fn lc_kind_name(index: i32) -> *const c_char;
    pub fn lc_kind_help(index: i32) -> *const c_char;
    pub fn lc_params_new(
        kind: *const c_char,
        params: *mut *mut lc_params_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_params_new_reader(
        params: *mut *mut lc_params_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_params_new_reader_for(
        model: *const lc_model_t,
        params: *mut *mut lc_params_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_params_new_copy(
        original: *const lc_params_t,
        params: *mut *mut lc_params_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_params_free(params: *mut lc_params_t);
    pub fn lc_params_set(
        params: *mut lc_params_t,
        name: *const c_char,
        value: *const c_char,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_params_set_number(
        params: *mut lc_params_t,
        name: *const c_char,
        value: f64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_params_name(params: *const lc_params_t, index: i32) -> *const c_char;
    pub fn lc_params_describe(
        params: *const lc_params_t,
        name: *const c_char,
        field: lc_field_t,
    ) -> *const c_char;
    pub fn lc_params_set_progress(
        params: *mut lc_params_t,
        progress: lc_progress_fn,
        user: *mut c_void,
    );
    pub fn lc_params_set_progress_interval(params: *mut lc_params_t, seconds: f64);
    pub fn lc_params_set_kernel(params: *mut lc_params_t, kernel: lc_kernel_fn, user: *mut c_void);
    pub fn lc_cancel_new(cancel: *mut *mut lc_cancel_t, error: *mut *mut lc_error_t)
    -> lc_status_t;
    pub fn lc_cancel_request(cancel: *mut lc_cancel_t);
    pub fn lc_cancel_free(cancel: *mut lc_cancel_t);
    pub fn lc_cancel_bind(cancel: *mut lc_cancel_t) -> *mut lc_cancel_t;
    pub fn lc_cancel_set_poll(cancel: *mut lc_cancel_t, poll: lc_poll_fn, user: *mut c_void);
    pub fn lc_params_borrow_cancel(params: *mut lc_params_t, cancel: *const lc_cancel_t);
    pub fn lc_params_borrow_prototypes(params: *mut lc_params_t, prototypes: *const lc_dataset_t);
    pub fn lc_params_borrow_warm_start(params: *mut lc_params_t, model: *const lc_model_t);
    pub fn lc_params_borrow_checkpoint(params: *mut lc_params_t, path: *const c_char, seconds: f64);
    pub fn lc_params_set_workers(
        params: *mut lc_params_t,
        rank: i32,
        size: i32,
        sum: lc_sum_fn,
        user: *mut c_void,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;

    // Datasets
    pub fn lc_workers_abort(
        rank: i32,
        size: i32,
        sum: lc_sum_fn,
        user: *mut c_void,
        status: lc_status_t,
        message: *const c_char,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;

    pub fn lc_dataset_borrow_dense(
        values: *const c_void,
        r#type: lc_type_t,
        order: lc_order_t,
        rows: i64,
        columns: i64,
        stride: i64,
        dataset: *mut *mut lc_dataset_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_copy_dense(
        values: *const c_void,
        r#type: lc_type_t,
        order: lc_order_t,
        rows: i64,
        columns: i64,
        stride: i64,
        dataset: *mut *mut lc_dataset_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_borrow_csr(
        values: *const c_void,
        r#type: lc_type_t,
        indices: *const c_void,
        starts: *const c_void,
        index_type: lc_type_t,
        rows: i64,
        columns: i64,
        dataset: *mut *mut lc_dataset_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_copy_csr(
        values: *const c_void,
        r#type: lc_type_t,
        indices: *const c_void,
        starts: *const c_void,
        index_type: lc_type_t,
        rows: i64,
        columns: i64,
        dataset: *mut *mut lc_dataset_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_read(
        path: *const c_char,
        params: *const lc_params_t,
        dataset: *mut *mut lc_dataset_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_note(dataset: *const lc_dataset_t, index: i32) -> *const c_char;
    pub fn lc_dataset_column_name(dataset: *const lc_dataset_t, index: i64) -> *const c_char;
    pub fn lc_dataset_concatenate(
        parts: *const *const lc_dataset_t,
        count: i32,
        dataset: *mut *mut lc_dataset_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_free(dataset: *mut lc_dataset_t);
    pub fn lc_dataset_set_integer_labels(
        dataset: *mut lc_dataset_t,
        labels: *const i64,
        count: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_set_string_labels(
        dataset: *mut lc_dataset_t,
        labels: *const *const c_char,
        count: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_set_weights(
        dataset: *mut lc_dataset_t,
        weights: *const f64,
        count: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_set_groups(
        dataset: *mut lc_dataset_t,
        groups: *const i64,
        count: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_set_targets(
        dataset: *mut lc_dataset_t,
        targets: *const f64,
        count: i64,
        width: i32,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_set_sequences(
        dataset: *mut lc_dataset_t,
        lengths: *const i64,
        count: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_rows(dataset: *const lc_dataset_t) -> i64;
    pub fn lc_dataset_columns(dataset: *const lc_dataset_t) -> i64;
    pub fn lc_dataset_entries(dataset: *const lc_dataset_t) -> i64;
    pub fn lc_dataset_export_csr(
        dataset: *const lc_dataset_t,
        values: *mut f64,
        indices: *mut i32,
        starts: *mut i64,
        capacity: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_target_width(dataset: *const lc_dataset_t) -> i32;
    pub fn lc_dataset_export_targets(
        dataset: *const lc_dataset_t,
        targets: *mut f64,
        capacity: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_dataset_sequences(dataset: *const lc_dataset_t) -> i64;
    pub fn lc_dataset_sequence_length(dataset: *const lc_dataset_t, index: i64) -> i64;
    pub fn lc_dataset_label(dataset: *const lc_dataset_t, row: i64) -> *const c_char;

    // Reading in batches
    pub fn lc_reader_open(
        path: *const c_char,
        params: *const lc_params_t,
        reader: *mut *mut lc_reader_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_reader_next(
        reader: *mut lc_reader_t,
        rows: i64,
        bytes: i64,
        batch: *mut *mut lc_dataset_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_reader_rows(reader: *const lc_reader_t) -> i64;
    pub fn lc_reader_note(reader: *const lc_reader_t, index: i32) -> *const c_char;
    pub fn lc_reader_free(reader: *mut lc_reader_t);

    // Fitting
    pub fn lc_fit(
        dataset: *const lc_dataset_t,
        params: *const lc_params_t,
        model: *mut *mut lc_model_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_fit_continue(
        earlier: *const lc_model_t,
        batch: *const lc_dataset_t,
        params: *const lc_params_t,
        model: *mut *mut lc_model_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_path_fit(
        dataset: *const lc_dataset_t,
        params: *const lc_params_t,
        values: *const f64,
        count: i32,
        models: *mut *mut lc_model_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_path_get_default_values(
        dataset: *const lc_dataset_t,
        params: *const lc_params_t,
        values: *mut f64,
        count: i32,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_fit_stream(
        earlier: *const lc_model_t,
        reader: *mut lc_reader_t,
        params: *const lc_params_t,
        model: *mut *mut lc_model_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_fit_structured(
        earlier: *const lc_model_t,
        examples: i64,
        features: i64,
        decode: lc_decode_fn,
        describe: lc_describe_fn,
        user: *mut c_void,
        params: *const lc_params_t,
        model: *mut *mut lc_model_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_features_add(features: *mut lc_features_t, index: i64, value: f64);
    pub fn lc_model_free(model: *mut lc_model_t);
    pub fn lc_model_set_kernel(
        model: *mut lc_model_t,
        kernel: lc_kernel_fn,
        user: *mut c_void,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;

    // What a model holds
    pub fn lc_model_kind(model: *const lc_model_t) -> *const c_char;
    pub fn lc_model_params(model: *const lc_model_t) -> *const lc_params_t;
    pub fn lc_model_columns(model: *const lc_model_t) -> i64;
    pub fn lc_model_index_base(model: *const lc_model_t) -> i32;
    pub fn lc_model_column_name(model: *const lc_model_t, index: i64) -> *const c_char;
    pub fn lc_model_table_column(model: *const lc_model_t, index: i32) -> *const c_char;
    pub fn lc_model_table_role(model: *const lc_model_t, index: i32) -> *const c_char;
    pub fn lc_model_class_count(model: *const lc_model_t) -> i32;
    pub fn lc_model_class_name(model: *const lc_model_t, index: i32) -> *const c_char;
    pub fn lc_model_class_index(model: *const lc_model_t, label: *const c_char) -> i32;
    pub fn lc_model_class_integers(model: *const lc_model_t) -> *const i64;
    pub fn lc_model_stop_reason(model: *const lc_model_t) -> *const c_char;
    pub fn lc_model_objective(model: *const lc_model_t) -> f64;
    pub fn lc_model_gap(model: *const lc_model_t) -> f64;
    pub fn lc_model_gap_bound(model: *const lc_model_t) -> f64;
    pub fn lc_model_plan(model: *const lc_model_t) -> *const c_char;
    pub fn lc_model_iterations(model: *const lc_model_t) -> i64;
    pub fn lc_model_array_name(model: *const lc_model_t, index: i32) -> *const c_char;
    pub fn lc_model_array_shape(
        model: *const lc_model_t,
        name: *const c_char,
        rows: *mut i64,
        columns: *mut i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_model_array(
        model: *const lc_model_t,
        name: *const c_char,
        values: *mut f64,
        capacity: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_model_borrow_array(
        model: *const lc_model_t,
        name: *const c_char,
        dataset: *mut *mut lc_dataset_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;

    // Prediction
    pub fn lc_model_output_width(model: *const lc_model_t, output: lc_output_t) -> i64;
    pub fn lc_predict(
        model: *const lc_model_t,
        dataset: *const lc_dataset_t,
        output: lc_output_t,
        threads: i32,
        out: *mut f64,
        capacity: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_predict_dense(
        model: *const lc_model_t,
        values: *const c_void,
        r#type: lc_type_t,
        order: lc_order_t,
        rows: i64,
        columns: i64,
        stride: i64,
        output: lc_output_t,
        threads: i32,
        out: *mut f64,
        capacity: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_predict_csr(
        model: *const lc_model_t,
        values: *const c_void,
        r#type: lc_type_t,
        indices: *const c_void,
        starts: *const c_void,
        index_type: lc_type_t,
        rows: i64,
        columns: i64,
        output: lc_output_t,
        threads: i32,
        out: *mut f64,
        capacity: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_tag(
        model: *const lc_model_t,
        dataset: *const lc_dataset_t,
        pins: *const i32,
        paths: i32,
        threads: i32,
        classes: *mut i32,
        scores: *mut f64,
        capacity: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;

    // Evaluation
    pub fn lc_evaluate(
        model: *const lc_model_t,
        dataset: *const lc_dataset_t,
        threads: i32,
        metrics: *mut *mut lc_metrics_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_evaluate_losses(
        model: *const lc_model_t,
        dataset: *const lc_dataset_t,
        threads: i32,
        metrics: *mut *mut lc_metrics_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_metrics_name(metrics: *const lc_metrics_t, index: i32) -> *const c_char;
    pub fn lc_metrics_value(metrics: *const lc_metrics_t, name: *const c_char) -> f64;
    pub fn lc_metrics_class_name(metrics: *const lc_metrics_t, index: i32) -> *const c_char;
    pub fn lc_metrics_class_value(
        metrics: *const lc_metrics_t,
        index: i32,
        name: *const c_char,
    ) -> f64;
    pub fn lc_metrics_confusion(metrics: *const lc_metrics_t) -> *const f64;
    pub fn lc_metrics_free(metrics: *mut lc_metrics_t);

    // Search and cross-validation
    pub fn lc_params_new_search(
        params: *mut *mut lc_params_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_search_new(
        params: *const lc_params_t,
        options: *const lc_params_t,
        search: *mut *mut lc_search_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_search_free(search: *mut lc_search_t);
    pub fn lc_search_add_axis(
        search: *mut lc_search_t,
        name: *const c_char,
        values: *const *const c_char,
        count: i32,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_search_add_cell(
        search: *mut lc_search_t,
        params: *const lc_params_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_search_add_fold(
        search: *mut lc_search_t,
        held_out: *const i64,
        held_out_count: i64,
        training: *const i64,
        training_count: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_search_run(
        search: *mut lc_search_t,
        dataset: *const lc_dataset_t,
        model: *mut *mut lc_model_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_search_metric(search: *const lc_search_t) -> *const c_char;
    pub fn lc_search_folds(search: *const lc_search_t) -> i32;
    pub fn lc_search_cells(search: *const lc_search_t) -> i32;
    pub fn lc_search_best(search: *const lc_search_t) -> i32;
    pub fn lc_search_cell_params(search: *const lc_search_t, cell: i32) -> *const lc_params_t;
    pub fn lc_search_score(search: *const lc_search_t, cell: i32, fold: i32) -> f64;
    pub fn lc_search_mean(search: *const lc_search_t, cell: i32) -> f64;
    pub fn lc_search_seconds(search: *const lc_search_t, cell: i32) -> f64;
    pub fn lc_search_stop_reason(search: *const lc_search_t, cell: i32) -> *const c_char;
    pub fn lc_search_failure(search: *const lc_search_t, cell: i32) -> *const c_char;

    // Saving and loading
    pub fn lc_model_save(
        model: *const lc_model_t,
        path: *const c_char,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_model_load(
        path: *const c_char,
        model: *mut *mut lc_model_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_model_byte_count(model: *const lc_model_t) -> i64;
    pub fn lc_model_to_bytes(
        model: *const lc_model_t,
        bytes: *mut c_void,
        capacity: i64,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_model_from_bytes(
        bytes: *const c_void,
        count: i64,
        model: *mut *mut lc_model_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_model_import(
        path: *const c_char,
        columns: i64,
        model: *mut *mut lc_model_t,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
    pub fn lc_model_export(
        model: *const lc_model_t,
        path: *const c_char,
        format: *const c_char,
        caveat: *mut *const c_char,
        error: *mut *mut lc_error_t,
    ) -> lc_status_t;
}
