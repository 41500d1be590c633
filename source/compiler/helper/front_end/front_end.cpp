#include "compiler/helper/front_end/front_end.h"

#include "compiler/helper/front_end/clang.h"

asm(".pushsection .rodata\n"
    "baseHeader: .incbin \"" NADIR_BASE_HEADER "\"\n.byte 0\n"
    "deviceHeader: .incbin \"" NADIR_DEVICE_HEADER "\"\n.byte 0\n"
    ".popsection");
extern "C" const char baseHeader[], deviceHeader[];

namespace nadir::compiler {
namespace {

/// Those that clang itself knows. device.cl has the rest.
constexpr const char *extensions =
    "-cl-ext=-all,+cl_khr_byte_addressable_store,+cl_khr_fp16,+cl_khr_fp64,"
    "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,"
    "+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"
    "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,+cl_khr_subgroups,"
    "+cl_intel_subgroups,+cl_intel_subgroups_short,+cl_clang_storage_class_specifiers,"
    "+cl_khr_3d_image_writes,+__opencl_c_images,+__opencl_c_read_write_images,+__opencl_c_3d_image_writes,"
    "+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst,+__opencl_c_fp64,"
    "+__opencl_c_generic_address_space,+__opencl_c_program_scope_global_variables,+__opencl_c_subgroups";

} // namespace

CompiledSource compileOpenClC(const Source &source) {
    const std::string own = "/<nadir>/";
    const std::string given = "/<given>/";
    const std::string main = given + "<source>";
    std::map<std::string, std::string_view> files{
        {own + "opencl-c-base.h", baseHeader}, {own + "device.cl", deviceHeader}, {main, source.text}};
    for (const auto &[name, contents] : source.headers)
        files.emplace(given + name, contents);
    // A source may include clang's headers, as with Intel's front end. It has what they declare already.
    const std::string standard = own + "include/";
    for (const char *name : {"opencl-c.h", "opencl-c-base.h"})
        files.emplace(standard + name, "");

    // Nothing is optimized before it is SPIR-V, which cannot express all that LLVM's optimizer makes. The
    // level only keeps clang from forbidding the device's compiler to inline and optimize.
    std::vector<std::string> arguments{"-triple",
                                       "spir64",
                                       "-O2",
                                       "-ffp-contract=on",
                                       "-fno-threadsafe-statics",
                                       "-fno-c++-static-destructors",
                                       "-disable-pragma-debug-crash",
                                       "-ferror-limit",
                                       "20",
                                       "-nostdsysteminc",
                                       "-nobuiltininc",
                                       "-fdeclare-opencl-builtins",
                                       extensions,
                                       "-include",
                                       own + "device.cl",
                                       "-I",
                                       given};
    for (const std::string &folder : source.folders)
        arguments.insert(arguments.end(), {"-I", folder});
    arguments.insert(arguments.end(), {"-I", standard});
    for (const std::string &option : source.options) {
        if (option == "-g")
            arguments.insert(arguments.end(), {"-debug-info-kind=line-tables-only", "-dwarf-version=4"});
        else if (option != "-cl-opt-disable")
            arguments.push_back(option);
    }
    arguments.insert(arguments.end(),
                     {"-x", source.options.at(0).starts_with("-cl-std=CLC++") ? "clcpp" : "cl", main});
    return runClang(arguments, files);
}

} // namespace nadir::compiler
