# The installed tree. Nothing in it names its prefix, and no library lies where the dynamic linker looks: Nadir's
# driver has the name of Intel's.

set(NADIR_DOCS share/doc/nadir)
set(private lib/nadir)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME Nadir)

# A library that was found, under the name by which programs ask for it.
function(nadir_install_library path folder)
    file(REAL_PATH "${path}" file)
    cmake_path(GET path FILENAME name)
    install(FILES "${file}" DESTINATION ${folder} RENAME ${name})
endfunction()

function(nadir_install_link target link)
    cmake_path(GET link FILENAME name)
    cmake_path(GET link PARENT_PATH folder)
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/links")
    file(CREATE_LINK ${target} "${PROJECT_BINARY_DIR}/links/${name}" SYMBOLIC)
    install(FILES "${PROJECT_BINARY_DIR}/links/${name}" DESTINATION ${folder})
endfunction()

install(TARGETS nadir_command DESTINATION bin)
install(TARGETS nadir nadir_compiler nadir_opencl nadir_profiler nadir_system_routine DESTINATION ${private})
install(FILES "${NADIR_TOOLS}/self-test.spv" DESTINATION ${private})
if(NADIR_LIBDEVICE)
    nadir_install_library("${NADIR_LIBDEVICE}" ${private})
endif()

cmake_path(GET NADIR_LOADER PARENT_PATH loader_folder)
foreach(name loader tracing_layer validation_layer)
    if(EXISTS "${loader_folder}/libze_${name}.so.1")
        nadir_install_library("${loader_folder}/libze_${name}.so.1" ${private}/loader)
    endif()
endforeach()
nadir_install_link(libze_loader.so.1 ${private}/loader/libze_loader.so)

# The translator looks for its libraries in ../lib. Those of the system are copied only into the tarball, and the
# front end finds its own there too.
install(PROGRAMS "${NADIR_TRANSLATOR}" DESTINATION ${private}/translator/bin RENAME llvm-spirv)
nadir_install_link(translator/bin/llvm-spirv ${private}/llvm-spirv)
set(part OWN)
configure_file("${CMAKE_CURRENT_LIST_DIR}/TranslatorLibraries.cmake.in" OwnLibraries.cmake @ONLY)
install(SCRIPT "${PROJECT_BINARY_DIR}/OwnLibraries.cmake")
set(part SYSTEM)
configure_file("${CMAKE_CURRENT_LIST_DIR}/TranslatorLibraries.cmake.in" SystemLibraries.cmake @ONLY)
install(SCRIPT "${PROJECT_BINARY_DIR}/SystemLibraries.cmake" COMPONENT SystemLibraries EXCLUDE_FROM_ALL)

if(TARGET zello_world)
    add_dependencies(nadir_command ${NADIR_CHECKING_PROGRAMS})
    set_target_properties(${NADIR_CHECKING_PROGRAMS} PROPERTIES INSTALL_RPATH "$ORIGIN/../loader")
    install(TARGETS ${NADIR_CHECKING_PROGRAMS} DESTINATION ${private}/samples)
    foreach(module samples suite)
        install(FILES "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/kernels/${module}.spv" DESTINATION ${private}/samples/kernels)
    endforeach()
endif()

# Level Zero's headers are libze-dev's to put in include/.
install(FILES include/nadir/nadir.h include/nadir/intel_extensions.h DESTINATION include/nadir)
install(DIRECTORY "${NADIR_LEVEL_ZERO_INCLUDE}/level_zero" DESTINATION include/nadir)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(NadirConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/install/NadirConfig.cmake "${PROJECT_BINARY_DIR}/NadirConfigVersion.cmake" DESTINATION lib/cmake/Nadir)
configure_file(cmake/install/nadir.pc.in nadir.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/nadir.pc" DESTINATION lib/pkgconfig)

install(FILES "${NADIR_MANUALS}/nadir.1.gz" DESTINATION share/man/man1)
install(FILES "${NADIR_MANUALS}/nadir.bash" DESTINATION share/bash-completion/completions RENAME nadir)
install(FILES "${NADIR_MANUALS}/nadir.fish" DESTINATION share/fish/vendor_completions.d)
install(FILES README.md DESTINATION ${NADIR_DOCS})
install(DIRECTORY docs DESTINATION ${NADIR_DOCS})
install(DIRECTORY samples DESTINATION ${NADIR_DOCS} PATTERN CMakeLists.txt EXCLUDE)
