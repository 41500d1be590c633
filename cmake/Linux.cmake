# What the driver and its compiler need on Linux.

find_package(fmt 9 REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(cereal REQUIRED)
find_package(CLI11 2 REQUIRED)
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)

find_path(NADIR_SPIRV_INCLUDE spirv/unified1/spirv.hpp REQUIRED)
find_path(NADIR_XXHASH_INCLUDE xxhash.h REQUIRED)
# Linked in, so that loading the driver opens no further library.
find_library(NADIR_LIBYAML NAMES libyaml.a yaml REQUIRED)
find_library(NADIR_PUGIXML NAMES libpugixml.a pugixml REQUIRED)
# The command's own, and that of the samples and tests.
find_library(NADIR_LOADER NAMES libze_loader.so.1 HINTS "${NADIR_DEPS}/loader-1.29.0/lib" REQUIRED)

# The folder of all that the driver and the command run or load.
set(NADIR_TOOLS "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/nadir")

find_program(NADIR_CLANG NAMES clang-19 clang HINTS "${LLVM_TOOLS_BINARY_DIR}" REQUIRED)
find_path(NADIR_CLANG_INCLUDE clang/Frontend/CompilerInstance.h HINTS ${LLVM_INCLUDE_DIRS} REQUIRED)
find_library(NADIR_LIBCLANG libclangCodeGen.a HINTS "${LLVM_LIBRARY_DIR}" REQUIRED)
find_path(NADIR_CLANG_HEADERS opencl-c-base.h HINTS "${LLVM_LIBRARY_DIR}/clang/19/include" REQUIRED)
find_program(NADIR_TRANSLATOR llvm-spirv-19 HINTS "${NADIR_DEPS}/translator/bin" REQUIRED)
# The least specific of libclc's targets: its math is plain LLVM IR, with 64-bit pointers.
find_file(NADIR_LIBCLC nvptx64--.bc PATH_SUFFIXES lib/clc share/clc PATHS /usr REQUIRED)
# Optional. NVIDIA's math is quicker on its GPUs.
find_file(NADIR_LIBDEVICE libdevice.10.bc HINTS "${NADIR_DEPS}/nvidia" /usr/local/cuda PATH_SUFFIXES nvvm/libdevice)

# The kernel's interfaces to Intel GPUs. Debian 12's headers lack xe. The rest of that package comes last in
# the search, for the few headers that these need and the system lacks.
find_path(NADIR_DRM_INCLUDE xe_drm.h HINTS "${NADIR_DEPS}/kernel-headers/usr/include" PATH_SUFFIXES drm REQUIRED)
find_library(NADIR_LIBDRM NAMES libdrm.a drm REQUIRED)
find_library(NADIR_LIBUDEV udev REQUIRED)
add_library(drm_headers INTERFACE)
target_include_directories(drm_headers SYSTEM INTERFACE "${NADIR_DRM_INCLUDE}")
target_compile_options(drm_headers INTERFACE "-idirafter${NADIR_DRM_INCLUDE}/..")

# What "nadir doctor --full" runs. They are installed with the command.
set(NADIR_CHECKING_PROGRAMS zello_world zello_copy zello_immediate zello_events zello_timestamps zello_subdevices zello_ipc
    zello_sysman nadir_suite)
