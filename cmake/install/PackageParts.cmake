# CPack reads this once for each kind of package. A tarball has no dependencies to install.
if(CPACK_GENERATOR STREQUAL "TGZ")
    list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build_folder)
    list(APPEND CPACK_INSTALL_CMAKE_PROJECTS "${build_folder}" Nadir SystemLibraries /)
endif()
