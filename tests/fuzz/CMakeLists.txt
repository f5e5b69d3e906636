# libFuzzer programs, for the preset `fuzz`. `./dev fuzz` seeds and runs them.
add_library(fuzz_support STATIC fuzz.c)
target_link_libraries(fuzz_support PUBLIC linclass_static PkgConfig::LINCLASS_NEEDS m)

foreach(name model import sequences svmlight table npy)
  add_executable(fuzz_${name} ${name}.c)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_support)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
