#pragma once

#include "core/append.h"
#include "core/mutable_commands.h"
#include "core/recording.h"
#include "core/submitter.h"

namespace nadir::core {

/// A recorded list or an immediate one. They differ only in where an append's commands go: into the list's
/// Recording, to its Stream, or, while an immediate list is captured, into a graph. Commands always run in
/// order. One thread at a time may append, and an append that throws has added nothing.
class CommandList : public Object<CommandList, ze_command_list_handle_t> {
public:
    static constexpr const char *noun = "a command list";

    CommandList(Context &context, Device &device, const ze_command_list_desc_t &desc);
    CommandList(Context &context, Device &device, const ze_command_queue_desc_t &desc);
    ~CommandList();

    ze_context_handle_t contextHandle() const { return context_; }
    /// Throws if the application has destroyed it.
    Context &context() const { return fromHandle<Context>(context_, "the list's context"); }
    Device &device() const { return device_; }
    uint32_t ordinal() const { return ordinal_; }
    const ze_command_queue_group_properties_t &queueGroup() const { return device_.queueGroup(ordinal_); }
    ze_command_list_flags_t flags() const { return flags_; }

    bool isImmediate() const { return submitter_.has_value(); }
    /// Throws unless the list is immediate.
    const Submitter &submitter() const;
    /// Throws unless the list is recorded, closed, and one that `submitter` can run.
    const Recording &recordingFor(const Submitter &submitter) const;

    bool isMutable() const { return mutableCommands_ != nullptr; }
    /// Throws unless the list is mutable.
    MutableCommands &mutableCommands() const;

    /// Throws if the list is closed and mutable. An append opens any other again, as on Intel's driver.
    void requireOpen() const;
    /// Throws unless the list can run the kernel.
    void checkKernel(const Kernel &kernel) const;
    /// Throws unless so many groups can run at once.
    void checkCooperative(const backend::Extent &groupCount) const;

    void append(backend::Operation &&operation, const Synchronization &events, const Origin &origin = {});
    /// Appends a Marker, unless the list is immediate and that would have no effect.
    void appendMarker(const Synchronization &events);
    /// The events are of the whole.
    void appendAll(std::vector<backend::Operation> operations, const Synchronization &events,
                   const Origin &origin);
    /// For an immediate list: puts the waits before what `body` adds, and the signal after it. Returns the
    /// serial of the end. `body` may enqueue a part itself.
    backend::Serial submitBetween(const Synchronization &events,
                                  const std::function<void(Execution &)> &body) const;

    /// Whether the list is immediate, and the waits would have no effect there now.
    bool canSkipWaits(const Synchronization &events) const;

    /// The list runs a graph of that context, and waits for branches on other queues.
    void noteBranches(WeakHandle context) { contextOfBranches_ = context; }

    void close();
    void reset();

private:
    void appendCommands(std::span<backend::Command> commands, const Synchronization &events,
                        const Origin &origin);
    void submit(std::span<backend::Command> commands, const Synchronization &events,
                const Origin &origin) const;
    void record(std::span<backend::Command> commands, const Synchronization &events, const Origin &origin);

    ze_context_handle_t context_;
    Device &device_;
    uint32_t ordinal_;
    ze_command_list_flags_t flags_ = 0;
    std::optional<Submitter> submitter_;
    /// Empty for an immediate list.
    std::optional<Recording> recording_;
    std::unique_ptr<MutableCommands> mutableCommands_;
    std::optional<WeakHandle> contextOfBranches_;
    bool closed_ = false;
};

/// The commands that go before and after several others, so that `signal` gets the times of the whole. They
/// have none of the application's events yet.
std::array<backend::Command, 2> makeSpan(const Event *signal);

/// Adds recorded lists to what `submitter` is to run. Throws if one of them cannot run there.
void addLists(Execution &execution, std::span<const ze_command_list_handle_t> lists,
              const Submitter &submitter);

} // namespace nadir::core
