// Modules. Of their PTX, only the declarations of entries and variables are read. Variables start as zeros.

#include "modules.h"

#include "address_space.h"
#include "contexts.h"
#include "devices.h"
#include "pages.h"
#include "stream.h"

#include <sstream>

namespace stand_in {
namespace {

struct Module {
    std::map<std::string, CUfunction> functions;
    std::map<std::string, CUdeviceptr> variables;
};
using Modules = Handles<CUmodule, Module>;

struct Declaration {
    std::string name;
    size_t bytes = 0;
};

/// Reads the likes of ".align 4 .b8 name[20]" and ".u64 name".
Declaration parseDeclaration(const std::string &text) {
    std::istringstream words(text);
    size_t typeBytes = 0;
    for (std::string word; words >> word;) {
        if (word.size() > 2 && word[0] == '.' && std::isdigit(word[2]) != 0) {
            typeBytes = std::stoul(word.substr(2)) / 8;
        } else if (typeBytes != 0) {
            const size_t bracket = word.find('[');
            return {word.substr(0, word.find_first_of("[;,")),
                    typeBytes * (bracket != std::string::npos ? std::stoul(word.substr(bracket + 1)) : 1)};
        }
    }
    throw Failure{CUDA_ERROR_INVALID_PTX};
}

/// `text` starts at the entry's name.
void addFunction(Module &module, std::string_view text) {
    const size_t open = text.find('(');
    const auto function = std::make_shared<Function>();
    function->name = text.substr(0, open);
    function->context = currentContext();
    std::istringstream parameters(std::string(text.substr(open + 1, text.find(')') - open - 1)));
    for (std::string parameter; std::getline(parameters, parameter, ',');)
        function->parameterBytes.push_back(parseDeclaration(parameter).bytes);
    module.functions[function->name] = Functions::add(function);
}

void addVariable(Module &module, const Declaration &variable) {
    const size_t size = std::max<size_t>(variable.bytes, 1);
    const CUdeviceptr start = reserveAddresses(size, pageBytes);
    addRegion({Region::Kind::Variable, start, size, MemoryFile::create(size)->map(0, size)});
    module.variables[variable.name] = start;
}

std::shared_ptr<Module> parseModule(std::string_view ptx) {
    constexpr std::string_view entry = ".visible .entry ";
    require(ptx.find(".version") != std::string_view::npos, CUDA_ERROR_INVALID_PTX);
    auto module = std::make_shared<Module>();
    while (!ptx.empty()) {
        const std::string_view line = ptx.substr(0, ptx.find('\n'));
        if (line.starts_with(entry))
            addFunction(*module, ptx.substr(entry.size()));
        else if (line.starts_with(".visible .global ") || line.starts_with(".visible .const "))
            addVariable(*module, parseDeclaration(std::string(line)));
        ptx.remove_prefix(std::min(line.size() + 1, ptx.size()));
    }
    return module;
}

} // namespace
} // namespace stand_in

using namespace stand_in;

CUresult cuModuleLoadDataEx(CUmodule *module, const void *ptx, unsigned /*optionCount*/,
                            CUjit_option * /*options*/, void ** /*values*/) {
    return callUnsafe([&] {
        Stream::synchronizeAll();
        *module = Modules::add(parseModule(static_cast<const char *>(ptx)));
    });
}

CUresult cuModuleUnload(CUmodule handle) {
    return callUnsafe([&] {
        Stream::synchronizeAll();
        const auto module = Modules::remove(handle);
        for (const auto &[name, function] : module->functions)
            Functions::remove(function);
        for (const auto &[name, start] : module->variables) {
            const size_t size = findRegion(start)->size;
            removeRegion(start);
            releaseAddresses(start, size);
        }
    });
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule handle, const char *name) {
    return callUnsafe([&] {
        const auto module = Modules::find(handle);
        require(module->functions.contains(name), CUDA_ERROR_NOT_FOUND);
        *function = module->functions.at(name);
    });
}

CUresult cuModuleGetGlobal(CUdeviceptr *start, size_t *size, CUmodule handle, const char *name) {
    return callUnsafe([&] {
        const auto module = Modules::find(handle);
        require(module->variables.contains(name), CUDA_ERROR_NOT_FOUND);
        *start = module->variables.at(name);
        if (size != nullptr)
            *size = findRegion(*start)->size;
    });
}

CUresult cuFuncGetAttribute(int *value, CUfunction_attribute attribute, CUfunction handle) {
    return callInContext([&] {
        const auto function = Functions::find(handle);
        if (attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)
            *value = attributeOf(function->context->device, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
        else if (attribute == CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)
            *value = 0;
        else
            failUnsupported("function attribute " + std::to_string(attribute));
    });
}

CUresult cuFuncSetAttribute(CUfunction handle, CUfunction_attribute attribute, int value) {
    return callInContext([&] {
        if (attribute != CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
            failUnsupported("function attribute " + std::to_string(attribute));
        const auto function = Functions::find(handle);
        require(value <= attributeOf(function->context->device,
                                     CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN));
        function->maxDynamicSharedBytes = value;
    });
}
