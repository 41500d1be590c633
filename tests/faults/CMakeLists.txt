# Small inputs that once gave wrong values, crashed or did not build. The modules go to bin/kernels/faults.

add_executable(kernel_fault_tests kernel_test.cpp module_test.cpp)
target_link_libraries(kernel_fault_tests PRIVATE test_support zello_common)
target_include_directories(kernel_fault_tests PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(kernel_fault_tests nadir nadir_compiler)

set(folder "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/faults")
file(MAKE_DIRECTORY "${folder}")
cmake_path(GET NADIR_TRANSLATOR PARENT_PATH translator_folder)
find_program(NADIR_SPIRV_AS spirv-as HINTS "${translator_folder}" REQUIRED)
string(APPEND NADIR_SPIRV_EXTENSIONS ",+SPV_INTEL_subgroups,+SPV_INTEL_function_pointers")

# Further arguments are for clang.
function(add_clang_module name source)
    nadir_add_spirv(kernel_fault_tests fault_${name} ${source} FOLDER "${folder}" -w ${ARGN})
endfunction()

# Further arguments are a command, to which the path of the module is appended.
function(add_made_module name source)
    set(module "${folder}/fault_${name}.spv")
    add_custom_command(OUTPUT "${module}" COMMAND ${ARGN} "${module}" DEPENDS ${source}
                       WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}" VERBATIM)
    target_sources(kernel_fault_tests PRIVATE "${module}")
endfunction()

# A first line "//: GROUP GROUPS N BUILD" gives the launch of k(out, in, n) and of expect(out, in, n), which must
# leave the same words. BUILD is clang's level, or "nadir" for `nadir compile`. A new file needs nothing else.
file(GLOB sources CONFIGURE_DEPENDS kernels/*.cl)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
set(launches "")
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    file(STRINGS "${source}" first_line LIMIT_COUNT 1)
    set(build -O2)
    if(first_line MATCHES "^//: ([0-9]+) ([0-9]+) ([0-9]+) ([^ ]+)$")
        string(APPEND launches "Launch{\"${name}\", ${CMAKE_MATCH_1}, ${CMAKE_MATCH_2}, ${CMAKE_MATCH_3}},\n")
        set(build ${CMAKE_MATCH_4})
    endif()
    if(build STREQUAL "nadir")
        # A source that does not compile leaves an empty module, and so fails its test instead of the build.
        add_made_module(${name} "${source};nadir_command;nadir_compiler"
            sh -c [["$0" compile --target spirv "$1" -o "$2" || : > "$2"]] $<TARGET_FILE:nadir_command> "${source}")
    else()
        add_clang_module(${name} "${source}" ${build})
    endif()
endforeach()
file(CONFIGURE OUTPUT launches.inc CONTENT "${launches}")

set(assemble "${NADIR_SPIRV_AS}" --target-env spv1.2)
foreach(LANGUAGE Unknown OpenCL_C OpenCL_CPP SYCL)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/carries_${LANGUAGE}.spvasm")
    configure_file(modules/carries.spvasm "${source}" @ONLY)
    add_made_module(carries_${LANGUAGE} "${source}" ${assemble} "${source}" -o)
endforeach()
# The specification says Input. Producers that write LLVM IR first may give its address space instead.
foreach(CLASS Input CrossWorkgroup UniformConstant)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/variables_${CLASS}.spvasm")
    configure_file(modules/variable_pointers.spvasm "${source}" @ONLY)
    add_made_module(variables_${CLASS} "${source}" ${assemble} "${source}" -o)
endforeach()
foreach(CLASS Input CrossWorkgroup)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/variable_calls_${CLASS}.spvasm")
    configure_file(modules/variable_calls.spvasm "${source}" @ONLY)
    add_made_module(variable_calls_${CLASS} "${source}" ${assemble} "${source}" -o)
endforeach()
add_made_module(variable_recursion modules/variable_recursion.spvasm ${assemble} modules/variable_recursion.spvasm -o)
add_made_module(switches modules/switches.py
    sh -c [["$0" modules/switches.py | "$1" --target-env spv1.2 - -o "$2"]] "${Python3_EXECUTABLE}" "${NADIR_SPIRV_AS}")
add_clang_module(cut_switch modules/cut_switch.cl)
add_made_module(wide_switch "modules/wide_switch.cl;nadir_command;nadir_compiler"
    sh -c [["$0" compile --target spirv modules/wide_switch.cl -o "$1" || : > "$1"]] $<TARGET_FILE:nadir_command>)
add_made_module(esimd modules/esimd.spvasm ${assemble} modules/esimd.spvasm -o)
foreach(file built_ins.cl printing.cl intrinsics.ll foreign_intrinsic.ll)
    cmake_path(GET file STEM name)
    add_made_module(imported_${name} "modules/${file};make_imports.py"
        Python3::Interpreter make_imports.py "${NADIR_CLANG}" "${NADIR_TRANSLATOR}" modules/${file})
endforeach()
add_clang_module(built_ins modules/built_ins.cl -O1)
add_clang_module(debug_information kernels/private_in_helper.cl -g -O0)
add_clang_module(wide_atomic modules/wide_atomic.cl)
foreach(bits 128 256)
    add_clang_module(integers_${bits} modules/wide_integers.cl -DBITS=${bits} -O0
                     -Xclang -fexperimental-max-bitint-width=256)
endforeach()
foreach(name bfloat16 bool_switch)
    add_made_module(${name} modules/${name}.ll
        sh -c [["$0" -w -target spir64 -emit-llvm -c "$2" -o - | "$1" --spirv-ext=+all -o "$3"]]
        "${NADIR_CLANG}" "${NADIR_TRANSLATOR}" modules/${name}.ll)
endforeach()

# Some of the faults are hangs.
list(GET NADIR_TEST_ENVIRONMENT 0 find_driver)
gtest_discover_tests(kernel_fault_tests NO_PRETTY_VALUES PROPERTIES LABELS device TIMEOUT 120
    ENVIRONMENT_MODIFICATION "${find_driver}" ENVIRONMENT "NADIR_CACHE_DIR=${NADIR_TEST_CACHE}")
foreach(isa baseline avx2)
    nadir_add_test(Isa.${isa}.Faults COMMAND kernel_fault_tests --gtest_filter=-*Damaged*
                   ENVIRONMENT NADIR_BACKENDS=set:host NADIR_HOST_ISA=set:${isa})
endforeach()
nadir_add_test(Intel.Faults.a380-i915
    COMMAND nadir-emulate --machine a380-i915 -- $<TARGET_FILE:kernel_fault_tests>
            --gtest_filter=*private_in_*:*double_*:*_spills*:*pointer_*:*narrow_switch*:*wide_vectors*:*chosen_fences*:*BooleanSelector*:*Printf*:*DebugInformation*
    ENVIRONMENT NADIR_BACKENDS=set:intel)
nadir_add_test(Intel.Faults.b580
    COMMAND nadir-emulate --machine b580 -- $<TARGET_FILE:kernel_fault_tests> --gtest_filter=*KernelPairs*:Unoptimized*
    ENVIRONMENT NADIR_BACKENDS=set:intel)
nadir_add_test(Intel.Faults.tgl-i915
    COMMAND nadir-emulate --machine tgl-i915 -- $<TARGET_FILE:kernel_fault_tests> --gtest_filter=*double_by_index*
    ENVIRONMENT NADIR_BACKENDS=set:intel)
set_tests_properties(Isa.baseline.Faults Isa.avx2.Faults Intel.Faults.a380-i915 Intel.Faults.b580
                     PROPERTIES TIMEOUT 600)

# The function that only reads the variables is the one that stores to global memory.
nadir_add_test(Nvidia.Faults.AReaderOfBuiltInsStaysACall
    COMMAND nadir_command compile -t sm_90 "${folder}/fault_variable_calls_CrossWorkgroup.spv" -o -)
set_tests_properties(Nvidia.Faults.AReaderOfBuiltInsStaysACall PROPERTIES PASS_REGULAR_EXPRESSION [[\.func [^}]*st\.global]])

find_program(NADIR_PTXAS ptxas HINTS /usr/local/cuda/bin)
nadir_add_test(Nvidia.Faults.Ptx COMMAND Python3::Interpreter "${CMAKE_CURRENT_SOURCE_DIR}/ptx_test.py"
    $<TARGET_FILE:nadir_command> "${folder}" "${NADIR_PTXAS}")
set_tests_properties(Nvidia.Faults.Ptx PROPERTIES SKIP_RETURN_CODE 77)
