// A kernel's code and its debug information, for profilers and disassemblers.

#include "core/kernel.h"
#include "entry_points.h"

#include <algorithm>

namespace nadir::core {

// As in Intel's driver, a short buffer gets the start of the code.
void zeKernelGetBinaryExp(Kernel &kernel, size_t &size, uint8_t *buffer) {
    const std::string code = kernel.state().code().bytes;
    size = buffer != nullptr ? code.copy(reinterpret_cast<char *>(buffer), size) : code.size();
}

void zeIntelKernelGetBinaryExp(Kernel &kernel, size_t &size, char *buffer) {
    zeKernelGetBinaryExp(kernel, size, reinterpret_cast<uint8_t *>(buffer));
}

void zexKernelGetBaseAddress(Kernel &kernel, uint64_t &address) {
    address = kernel.state().code().address;
}

void zetModuleGetDebugInfo(Module &module, zet_module_debug_info_format_t, size_t &size, uint8_t *buffer) {
    const auto linked = module.linkage().runnable;
    const std::optional<std::string> elf =
        (linked ? *linked : module.program()).debugElf(buffer != nullptr ? size : SIZE_MAX);
    if (!elf)
        fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
             "the device gives out neither its machine code nor the source lines of that");
    if (buffer != nullptr && size < elf->size())
        fail(ZE_RESULT_ERROR_INVALID_ARGUMENT, "the buffer has {} bytes, and the debug information {}", size,
             elf->size());
    if (buffer != nullptr)
        std::ranges::copy(*elf, buffer);
    size = elf->size();
}

} // namespace nadir::core
