# A .deb and a tarball: scripts/package.

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME nadir)
set(CPACK_PACKAGE_CONTACT "The Nadir project")
set(CPACK_PACKAGE_DESCRIPTION "Nadir runs Level Zero and SYCL programs, and has the Sysman and metrics APIs.
The command nadir starts programs on it, watches devices and profiles kernels.
It lives beside Intel's driver: only a program that asks for Nadir gets it.")
set(CPACK_PACKAGE_DIRECTORY "${PROJECT_BINARY_DIR}/packages")
set(CPACK_PACKAGE_FILE_NAME nadir-${PROJECT_VERSION}-linux-x86_64)
set(CPACK_PROJECT_CONFIG_FILE "${CMAKE_CURRENT_LIST_DIR}/PackageParts.cmake")
set(CPACK_STRIP_FILES ON)
set(CPACK_THREADS 0)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
# Depends is what dpkg-shlibdeps finds in the programs and libraries.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "intel-ocloc (>= 24)")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libcuda1, ocl-icd-libopencl1")
include(CPack)
