// Which module's export satisfies which import.

#include "base/structures.h"
#include "core/module.h"
#include "entry_points.h"

#include <unordered_set>

namespace nadir::core {
namespace {

using backend::LinkPart;
using backend::Program;
using backend::Symbol;

constexpr auto linkFailure = ZE_RESULT_ERROR_MODULE_LINK_FAILURE;

/// The modules of one call, each once.
class ModuleSet {
public:
    ModuleSet(uint32_t count, const ze_module_handle_t *handles) {
        std::unordered_set<Module *> seen;
        for (auto *handle : std::span(handles, count)) {
            auto &module = fromHandle<Module>(handle, "one of the modules");
            if (!seen.insert(&module).second)
                continue;
            modules_.push_back(&module);
            for (const Symbol &symbol : module.program().info().symbols)
                if (symbol.linkage != Symbol::Linkage::Host)
                    exports_[symbol.name].add(module, symbol);
        }
    }

    const std::vector<Module *> &modules() const { return modules_; }

    struct Export {
        const Module *module = nullptr;
        /// How many modules define it, those that allow other definitions aside.
        unsigned soleDefinitions = 0;

        void add(const Module &exporter, const Symbol &symbol) {
            const bool sole = symbol.linkage == Symbol::Linkage::Export;
            if (module == nullptr || sole)
                module = &exporter;
            soleDefinitions += sole ? 1 : 0;
        }
    };

    Export find(std::string_view name) const {
        const auto found = exports_.find(name);
        return found != exports_.end() ? found->second : Export{};
    }

private:
    std::vector<Module *> modules_;
    std::unordered_map<std::string_view, Export> exports_;
};

using PartsByProgram = std::unordered_map<const Program *, LinkPart>;

/// Gives each of the module's imports that has no exporter yet the set's. Returns a line for each failure.
std::string bindImports(const Module &module, const ModuleSet &set, LinkPart &part) {
    std::string failures;
    for (const auto &[name, required] : module.program().info().imports) {
        if (part.exporters.contains(name))
            continue;
        const auto [exporter, soleDefinitions] = set.find(name);
        if (soleDefinitions > 1)
            failures += text("{} modules export {}; only one may\n", soleDefinitions, quote(name));
        else if (exporter != nullptr && &exporter->device().root() != &module.device().root())
            failures += text("the module that exports {} was built for another device\n", quote(name));
        else if (exporter != nullptr)
            part.exporters[name] = &exporter->program();
        else if (required)
            failures += text("no module exports {}\n", quote(name));
    }
    return failures;
}

std::vector<LinkPart> reachedFrom(const Program &program, const PartsByProgram &known) {
    std::vector<LinkPart> parts{known.at(&program)};
    std::unordered_set<const Program *> seen{&program};
    for (size_t next = 0; next < parts.size(); ++next)
        for (const auto &[name, exporter] : known.at(parts[next].program.get()).exporters)
            if (seen.insert(exporter).second)
                parts.push_back(known.at(exporter));
    return parts;
}

/// Changes no module unless it links them all.
void link(const ModuleSet &set) {
    PartsByProgram known;
    for (const Module *module : set.modules())
        for (LinkPart &part : module->linkage().parts) {
            LinkPart &merged = known[part.program.get()];
            merged.program = part.program;
            merged.exporters.merge(part.exporters);
        }
    std::string failures;
    for (const Module *module : set.modules())
        failures += bindImports(*module, set, known[&module->program()]);
    if (!failures.empty())
        fail(linkFailure, "{}", trim(failures));

    std::vector<Module::Linkage> linkages;
    for (const Module *module : set.modules()) {
        Module::Linkage &linkage = linkages.emplace_back(
            Module::Linkage{reachedFrom(module->program(), known), module->linkage().runnable});
        try {
            if (!linkage.runnable)
                linkage.runnable = module->program().link(linkage.parts);
        } catch (const Error &error) {
            throw Error(error.code() == ZE_RESULT_ERROR_MODULE_BUILD_FAILURE ? linkFailure : error.code(),
                        error.what());
        }
    }
    for (size_t i = 0; i < linkages.size(); ++i)
        set.modules()[i]->setLinkage(std::move(linkages[i]));
}

std::string describeLinkage(const ModuleSet &set, ze_linkage_inspection_ext_flags_t flags) {
    std::string imports = "Imports:\n";
    std::string unresolvable = "Unresolvable imports:\n";
    std::string exports = "Exports:\n";
    const auto line = [](const std::string &name) { return text("  {}\n", quote(name)); };
    for (const Module *module : set.modules()) {
        const LinkPart own = module->linkage().parts.front();
        for (const backend::Import &import : module->program().info().imports) {
            imports += line(import.name);
            if (set.find(import.name).module == nullptr && !own.exporters.contains(import.name))
                unresolvable += line(import.name);
        }
        for (const Symbol &symbol : module->program().info().symbols)
            if (symbol.linkage != Symbol::Linkage::Host)
                exports += line(symbol.name);
    }
    const auto ifAsked = [&](ze_linkage_inspection_ext_flags_t flag, const std::string &list) {
        return flags == 0 || (flags & flag) != 0 ? list : "";
    };
    return ifAsked(ZE_LINKAGE_INSPECTION_EXT_FLAG_IMPORTS, imports) +
           ifAsked(ZE_LINKAGE_INSPECTION_EXT_FLAG_UNRESOLVABLE_IMPORTS, unresolvable) +
           ifAsked(ZE_LINKAGE_INSPECTION_EXT_FLAG_EXPORTS, exports);
}

} // namespace

void zeModuleDynamicLink(uint32_t count, ze_module_handle_t *modules, ze_module_build_log_handle_t *log) {
    BuildLog::record(log, [&] {
        link(ModuleSet(count, modules));
        return std::string();
    });
}

void zeModuleInspectLinkageExt(ze_linkage_inspection_ext_desc_t &desc, uint32_t count,
                               ze_module_handle_t *modules, ze_module_build_log_handle_t &log) {
    log = createObject<BuildLog>(describeLinkage(ModuleSet(count, modules), desc.flags));
}

} // namespace nadir::core
