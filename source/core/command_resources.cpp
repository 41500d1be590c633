#include "core/command_resources.h"

#include "base/overloaded.h"
#include "core/context.h"

#include <cstring>

namespace nadir::core {
namespace {

using Use = backend::Resource::Use;

/// Visits every word of every argument, as structures hold pointers too.
template <class Visit>
void forEachWord(const backend::Launch &launch, const backend::KernelInfo &kernel, Visit visit) {
    const std::byte *arguments = launch.arguments.data();
    for (const backend::Parameter &parameter : kernel.parameters) {
        const Use use = parameter.kind == backend::Parameter::Kind::Pointer ? Use::Argument : Use::Possible;
        for (size_t at = 0; at + sizeof(void *) <= parameter.size; at += sizeof(void *)) {
            const void *word = nullptr;
            std::memcpy(static_cast<void *>(&word), arguments + parameter.offset + at, sizeof word);
            visit(word, use);
        }
    }
}

/// Whether a value that is not declared as a pointer leads there. ResourceFinder takes it for a mere number.
bool pointsIntoImport(const backend::Launch &launch, const backend::KernelInfo &kernel,
                      const ImportedMemory &imports) {
    bool points = false;
    forEachWord(launch, kernel, [&](const void *word, Use use) {
        points = points || (use == Use::Possible && imports.startOf(word) != nullptr);
    });
    return points;
}

class ResourceFinder {
public:
    ResourceFinder(const Allocations &allocations, backend::Resources &found)
        : index_(allocations), found_(found) {}

    /// A command lies within one allocation, so its first byte says which.
    void add(const void *address, Use use = Use::Operand) {
        if (backend::Resource resource{}; identify(address, use, resource))
            found_.named.push_back(resource);
    }

    /// An image keeps the allocation under it, so freeing that does not spoil the command.
    void addSide(const void *address, const backend::ImageRef &image) {
        add(address, image ? Use::Argument : Use::Operand);
    }

    void addArguments(const backend::Launch &launch, const backend::KernelInfo &kernel) {
        // They gather here, so that the command's vector grows once.
        std::array<backend::Resource, 64> gathered;
        auto *end = gathered.begin();
        forEachWord(launch, kernel, [&](const void *word, Use use) {
            if (identify(word, use, *end))
                ++end;
            if (end == gathered.end())
                found_.named.insert(found_.named.end(), gathered.begin(),
                                    std::exchange(end, gathered.begin()));
        });
        found_.named.insert(found_.named.end(), gathered.begin(), end);
    }

private:
    /// Returns false if the address adds nothing to the last one.
    [[gnu::always_inline]] bool identify(const void *address, Use use, backend::Resource &resource) {
        if (address == nullptr)
            return false;
        const backend::ResourceId id = index_.idAt(address);
        if ((id == backend::plainMemoryId && use == Use::Possible) || (id == lastId_ && use <= lastUse_))
            return false;
        resource.id = lastId_ = id;
        resource.address = address;
        resource.use = lastUse_ = use;
        return true;
    }

    Allocations::Index index_;
    backend::Resources &found_;
    backend::ResourceId lastId_ = backend::plainMemoryId;
    Use lastUse_ = Use::Possible;
};

} // namespace

backend::Resources findResources(const backend::Operation &operation, Context &context,
                                 bool hasIndirectAccess, Context *source) {
    using namespace backend;
    Resources found;
    const auto finder = [&] { return ResourceFinder(context.allocations(), found); };
    std::visit(
        Overloaded{
            [&](const Copy &copy) {
                finder().add(copy.to);
                ResourceFinder((source != nullptr ? *source : context).allocations(), found).add(copy.from);
            },
            [&](const CopyRegion &copy) {
                ResourceFinder own = finder();
                own.addSide(copy.to, copy.images[0]);
                own.addSide(copy.from, copy.images[1]);
            },
            [&](const CopyImage &copy) {
                ResourceFinder own = finder();
                own.addSide(copy.to.data, copy.to.image);
                own.addSide(copy.from.data, copy.from.image);
            },
            [&](const OneOf<Fill, WriteTimestamp> auto &write) { finder().add(write.to); },
            [&](const Launch &launch) {
                const KernelInfo &kernel = launch.program->info().kernels[launch.kernel];
                // Programs follow pointers without saying so, as all memory is resident anyway.
                found.indirect = hasIndirectAccess || kernel.followsPointers;
                if (const ImportedMemory &imports = context.driver().importedMemory();
                    !imports.isEmpty() && (found.indirect || pointsIntoImport(launch, kernel, imports)))
                    found.named.push_back({plainMemoryId, nullptr, Resource::Use::Possible});
                if (kernel.parameters.empty() && !launch.isIndirect())
                    return;
                ResourceFinder own = finder();
                own.addArguments(launch, kernel);
                own.add(launch.indirect.groups);
                own.add(launch.indirect.launches);
            },
            [&](const CopyEventTimes &copy) {
                ResourceFinder own = finder();
                for (const CopyEventTimes::Entry &entry : copy.entries)
                    own.add(entry.to);
            },
            [&](const HostCall &call) {
                finder().add(call.data, Resource::Use::Possible);
                found.indirect = true;
            },
            [](const OneOf<Marker, EndSpan, ResetEvent, Measure> auto &) {},
        },
        operation);
    return found;
}

} // namespace nadir::core
