find_package(nlohmann_json 3.9 REQUIRED)
# Linked in, as a bare Debian lacks it.
find_library(NADIR_NCURSES NAMES libncursesw.a ncursesw REQUIRED)
find_library(NADIR_TINFO NAMES libtinfo.a tinfo REQUIRED)

add_executable(nadir_command
    compile/command.cpp
    compile/target.cpp
    device_choice.cpp
    doctor/command.cpp
    doctor/device.cpp
    doctor/linux/system.cpp
    doctor/opencl.cpp
    doctor/programs.cpp
    doctor/report_file.cpp
    info.cpp
    installation.cpp
    level_zero.cpp
    linux/libraries.cpp
    linux/programs.cpp
    main.cpp
    manual.cpp
    options.cpp
    output.cpp
    profile/command.cpp
    profile/journals.cpp
    profile/summary.cpp
    profile/timeline.cpp
    run.cpp
    terminal.cpp
    top/card.cpp
    top/command.cpp
    top/formats.cpp
    top/sample.cpp
    top/screen.cpp)
target_link_libraries(nadir_command PRIVATE nadir_compiler_client CLI11::CLI11 nlohmann_json::nlohmann_json
    "${NADIR_NCURSES}" "${NADIR_TINFO}")
target_include_directories(nadir_command SYSTEM PRIVATE "${NADIR_OPENCL_INCLUDE}")
# The libraries for arguments and JSON are all headers, and slow to compile. The command's time goes elsewhere.
target_compile_options(nadir_command PRIVATE $<$<CONFIG:Release>:-O1>)
set_target_properties(nadir_command PROPERTIES OUTPUT_NAME nadir UNITY_BUILD_BATCH_SIZE 32)
add_dependencies(nadir_command nadir nadir_opencl nadir_profiler)
nadir_add_spirv(nadir_command self-test doctor/self_test.cl FOLDER "${NADIR_TOOLS}")

# The command finds in lib/nadir what an installed one does.
cmake_path(GET NADIR_LOADER PARENT_PATH loader_folder)
file(MAKE_DIRECTORY "${NADIR_TOOLS}")
file(CREATE_LINK "${loader_folder}" "${NADIR_TOOLS}/loader" SYMBOLIC)
file(MAKE_DIRECTORY "${NADIR_TOOLS}/samples")
foreach(program IN LISTS NADIR_CHECKING_PROGRAMS)
    file(CREATE_LINK "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${program}" "${NADIR_TOOLS}/samples/${program}" SYMBOLIC)
endforeach()
list(JOIN NADIR_CHECKING_PROGRAMS " " programs)
target_compile_definitions(nadir_command PRIVATE "NADIR_CHECKING_PROGRAMS=\"${programs}\"")

set(NADIR_MANUALS "${PROJECT_BINARY_DIR}/share" CACHE INTERNAL "")
add_custom_command(TARGET nadir_command POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${NADIR_MANUALS}"
    COMMAND nadir_command man-page > "${NADIR_MANUALS}/nadir.1"
    COMMAND gzip -9nf "${NADIR_MANUALS}/nadir.1"
    COMMAND nadir_command completion bash > "${NADIR_MANUALS}/nadir.bash"
    COMMAND nadir_command completion fish > "${NADIR_MANUALS}/nadir.fish"
    VERBATIM)
