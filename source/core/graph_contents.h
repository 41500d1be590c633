#pragma once

#include "core/device.h"
#include "core/recording.h"

#include <deque>
#include <set>

namespace nadir::core {

/// What a capture has recorded: the commands of each list that took part, and edges between them. An edge is
/// a RecordedSignal that one command signals and another waits for. It does not change once the capture has
/// ended, so a graph and all its executable graphs share it.
struct GraphContents {
    /// The commands of one list. They run in order, on a queue like that list's.
    struct Branch {
        Branch(Device &device, const ze_command_queue_desc_t &desc) : device(device), desc(desc) {}

        Device &device;
        /// Its pNext is stale.
        const ze_command_queue_desc_t desc;
        Recording recording;
    };
    /// The first is the primary list's. Its end comes after the ends of all others.
    std::deque<Branch> branches;

    struct Segment {
        size_t branch;
        size_t begin;
        size_t end;
    };
    /// All commands, in an order in which each edge's signal comes before its waits. When they are enqueued
    /// in this order, a GPU can do the waiting. A counter-based event stands for the signal that was enqueued
    /// last, so commands that name an external one, or a recorded list's, keep the order of their capture.
    std::vector<Segment> schedule;

    /// The kernels and events that the application must keep, each with its class's noun.
    std::map<WeakHandle, const char *> objects;
};

} // namespace nadir::core
