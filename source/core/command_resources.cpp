#include "core/command_resources.h"

#include "base/overloaded.h"
#include "core/context.h"

#include <cstring>

namespace nadir::core {
namespace {

using Use = backend::Resource::Use;

class ResourceFinder {
public:
    ResourceFinder(const Allocations &allocations, backend::Resources &found)
        : index_(allocations), found_(found) {}

    /// A command lies within one allocation, so its first byte says which.
    void add(const void *address, Use use = Use::Operand) {
        if (address == nullptr)
            return;
        const backend::ResourceId id = index_.idAt(address);
        if ((id == backend::plainMemoryId && use == Use::Possible) ||
            (!found_.named.empty() && found_.named.back().id == id && found_.named.back().use >= use))
            return;
        if (found_.named.size() == found_.named.capacity())
            found_.named.reserve(std::max(2 * found_.named.size(), expected_));
        found_.named.push_back({id, address, use});
    }

    void addArguments(const backend::Launch &launch) {
        const void *word = nullptr;
        const auto &parameters = launch.program->info().kernels[launch.kernel].parameters;
        expected_ = parameters.size();
        const std::byte *arguments = launch.arguments.data();
        for (const backend::Parameter &parameter : parameters) {
            // Every word of a value, as structures hold pointers too.
            for (size_t at = 0; at + sizeof word <= parameter.size; at += sizeof word) {
                std::memcpy(static_cast<void *>(&word), arguments + parameter.offset + at, sizeof word);
                add(word,
                    parameter.kind == backend::Parameter::Kind::Pointer ? Use::Argument : Use::Possible);
            }
        }
    }

private:
    Allocations::Index index_;
    backend::Resources &found_;
    /// How many to make room for, once those in the command itself are too few.
    size_t expected_ = 0;
};

} // namespace

backend::Resources findResources(const backend::Operation &operation, Context &context,
                                 bool hasIndirectAccess, Context *source) {
    using namespace backend;
    Resources found;
    const auto finder = [&] { return ResourceFinder(context.allocations(), found); };
    std::visit(
        Overloaded{
            [&](const OneOf<Copy, CopyRegion> auto &copy) {
                finder().add(copy.to);
                ResourceFinder((source != nullptr ? *source : context).allocations(), found).add(copy.from);
            },
            [&](const OneOf<Fill, WriteTimestamp> auto &write) { finder().add(write.to); },
            [&](const Launch &launch) {
                ResourceFinder own = finder();
                own.addArguments(launch);
                own.add(launch.indirect.groups);
                own.add(launch.indirect.launches);
                // Programs follow pointers without saying so, as all memory is resident anyway.
                found.indirect =
                    hasIndirectAccess || launch.program->info().kernels[launch.kernel].followsPointers;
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
