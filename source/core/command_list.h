#pragma once

#include "core/recording.h"
#include "core/submitter.h"

namespace nadir::core {

/// An append's events, as the application gave them.
struct Synchronization {
    Event *signal = nullptr;
    uint32_t waitCount = 0;
    const ze_event_handle_t *waits = nullptr;
};

/// A recorded list or an immediate one: they differ only in what append() does with the command. Commands
/// always run in order. One thread at a time may append.
class CommandList : public Object<CommandList, ze_command_list_handle_t> {
public:
    static constexpr const char *noun = "a command list";

    CommandList(Context &context, Device &device, const ze_command_list_desc_t &desc);
    CommandList(Context &context, Device &device, const ze_command_queue_desc_t &desc);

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
    /// Throws unless the list is recorded and closed. The recording outlives a reset of the list.
    std::shared_ptr<const Recording> recording() const;

    /// Throws if the list is closed.
    void requireOpen() const;
    /// The state that the next command names to wait for `event`, or to read its times.
    backend::EventRef refer(const Event &event);

    void append(backend::Operation operation, const Synchronization &events);
    /// All or none. The events are of the whole.
    void appendAll(std::vector<backend::Operation> operations, const Synchronization &events);
    /// Runs recorded lists on an immediate one.
    void appendLists(std::span<const ze_command_list_handle_t> lists, const Synchronization &events);
    void close();
    void reset();

private:
    backend::Command makeCommand(backend::Operation operation, const Synchronization &events);
    /// The commands that go before and after several others.
    std::pair<backend::Command, backend::Command> makeSpan(const Synchronization &events);
    void submit(Execution execution, const backend::EventRef &signal, const Synchronization &events) const;
    void record(backend::Command command, const Synchronization &events);

    ze_context_handle_t context_;
    Device &device_;
    uint32_t ordinal_;
    ze_command_list_flags_t flags_ = 0;
    std::optional<Submitter> submitter_;
    /// Null for an immediate list.
    std::shared_ptr<Recording> recording_;
    bool closed_ = false;
};

/// Adds recorded lists to what `submitter` is to run. Throws if one of them cannot run there.
void addLists(Execution &execution, std::span<const ze_command_list_handle_t> lists,
              const Submitter &submitter);

} // namespace nadir::core
