// nadir-system-routine PRODUCT CORE IP-VERSION SLICES SUB-SLICES LOCAL-KIB
//
// Asks Intel's compiler library for the routine that saves and restores preempted threads, which ocloc does
// not give out. It writes the library's path and a newline, the sizes of the save area's header and of the
// routine and a newline, and then those two. It may run on another C library, so it uses nothing of Nadir's.

#include <cif/builtins/memory/buffer/buffer.h>
#include <cif/common/cif_main.h>
#include <ocl_igc_interface/igc_ocl_device_ctx.h>

#include <dlfcn.h>

#include <iostream>

namespace {

template <class Pointer>
Pointer required(Pointer pointer, const char *otherwise) {
    if (!pointer)
        throw std::runtime_error(otherwise);
    return pointer;
}

void writeRoutine(char **arguments) {
    constexpr const char *unfit = "libigc lacks the interface that Nadir knows";
    const auto number = [&](size_t index) { return static_cast<uint32_t>(std::stoul(arguments[index])); };
    void *library = dlopen("libigc.so.2", RTLD_LAZY);
    if (library == nullptr)
        throw std::runtime_error(dlerror());
    void *entry = required(dlsym(library, "CIFCreateMain"), unfit);
    CIF::CIFMain *compiler = required(reinterpret_cast<CIF::CIFMain *(*)()>(entry)(), unfit);

    const auto device = required(compiler->CreateInterface<IGC::IgcOclDeviceCtx<2>>(), unfit);
    const auto platform = required(device->GetPlatformHandle<IGC::Platform<2>>(), unfit);
    platform->SetProductFamily(number(1));
    platform->SetRenderCoreFamily(number(2));
    platform->SetRenderBlockID(number(3));
    const auto system = required(device->GetGTSystemInfoHandle<IGC::GTSystemInfoTagOCL>(), unfit);
    system->SetSliceCount(number(4));
    system->SetSubSliceCount(number(5));
    system->SetSLMSizeInKb(number(6));

    const auto code = required(compiler->CreateBuiltin<CIF::Builtins::BufferSimple>(), unfit);
    const auto header = required(compiler->CreateBuiltin<CIF::Builtins::BufferSimple>(), unfit);
    if (!device->GetSystemRoutine(IGC::SystemRoutineType::contextSaveRestore, false, code.get(),
                                  header.get()))
        throw std::runtime_error("libigc has no system routine for this GPU");
    Dl_info file{};
    dladdr(entry, &file);
    std::cout << file.dli_fname << '\n'
              << header->GetSizeRaw() << ' ' << code->GetSizeRaw() << '\n'
              << std::string_view(header->GetMemory<char>(), header->GetSizeRaw())
              << std::string_view(code->GetMemory<char>(), code->GetSizeRaw()) << std::flush;
}

} // namespace

int main(int count, char **arguments) try {
    if (count != 7)
        throw std::runtime_error("this program is for Nadir's driver");
    writeRoutine(arguments);
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
