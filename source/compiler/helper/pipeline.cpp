#include "compiler/helper/pipeline.h"

#include "compiler/helper/reject.h"

#include <llvm/ADT/StringExtras.h>

#include <chrono>

namespace nadir::compiler {

using namespace llvm;

void Pipeline::add(StringRef name, std::function<void(Module &)> pass) {
    addReplacing(name, [pass = std::move(pass)](Unit &module) { pass(*module); });
}

void Pipeline::addReplacing(StringRef name, std::function<void(Unit &)> pass) {
    passes_.push_back({name.str(), std::move(pass)});
}

const Pipeline::Pass &Pipeline::find(StringRef name) const {
    const auto found = std::ranges::find(passes_, name.str(), &Pass::name);
    if (found == passes_.end())
        reject("this target has no pass named {}; it has {}", quote(name),
               join(map_range(passes_, [](const Pass &pass) { return StringRef(pass.name); }), ", "));
    return *found;
}

std::vector<std::string> Pipeline::namesToPrint(StringRef names) const {
    std::vector<std::string> chosen;
    if (names == "all")
        append_range(chosen, map_range(passes_, std::mem_fn(&Pass::name)));
    else
        for (const StringRef name : llvm::split(names, ','))
            chosen.push_back(find(name.trim()).name);
    return chosen;
}

void Pipeline::run(Unit &module, StringRef names) const {
    for (const StringRef name : llvm::split(names, ',')) {
        const Pass &pass = find(name.trim());
        if (is_contained(before_, pass.name))
            errs() << "; before " << pass.name << '\n' << *module;
        const auto start = std::chrono::steady_clock::now();
        pass.run(module);
        if (printsTimes_)
            errs() << text(
                "; {:8.1f} ms in {}, which leaves {} instructions\n",
                std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count(),
                pass.name, module->getInstructionCount());
        if (is_contained(after_, pass.name))
            errs() << "; after " << pass.name << '\n' << *module;
    }
}

} // namespace nadir::compiler
