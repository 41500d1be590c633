// The GPUs that the emulated gdi32.dll shows to a process, and what tests may do to them. Nothing in this
// folder includes a header of the driver.
#pragma once

#include <windows.h>

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace kmd {

using Words = std::vector<uint32_t>;

/// The emulator's own. It is not the number that Intel's kernel driver has.
inline constexpr uint32_t escapeCode = 0x54534554;

enum Component : uint8_t {
    Interface,
    Power,
    Frequency,
    Activity,
    Fan,
    Temperature,
    Memory = 8,
    Pci,
    Global,
    Performance = 12
};
enum Command : uint8_t { Get, Set, RegisterEvent };

/// A request: its component, its id and its parameter.
using Key = std::array<uint32_t, 3>;

struct Value {
    Words words;
    /// A setter takes up to this in each word. With 0 there is no setter.
    uint32_t most = 0;
    /// For a counter: what each pair of words gains in a microsecond.
    std::vector<double> rates;
};

struct FanUnit {
    uint32_t rpm;
    Words table;
};

struct Process {
    /// For each segment.
    std::array<uint64_t, 3> committedBytes;
    /// For each node.
    std::array<uint64_t, 4> runningTime;
};

struct Gpu {
    uint32_t luid;
    uint32_t typeFlags;
    uint32_t vendor, device, revision;
    uint32_t bus, slot;
    uint64_t dedicatedBytes;
    /// The second segment is the aperture.
    std::array<uint64_t, 3> residentBytes{};
    std::map<DWORD, Process> processes;

    std::map<Key, Value> values;
    /// For each group and instance: the share of the time that it is busy.
    std::map<uint32_t, std::vector<double>> engines;
    std::vector<FanUnit> fans;
    bool fansAreSingle = false;
    uint32_t chosenFan = 0;
    uint32_t nextPoint = 0;
    std::map<uint32_t, HANDLE> events;

    bool isPresent = true;
    /// A handle works until this changes.
    uint32_t resets = 0;
};

struct Received {
    Key key;
    uint32_t command;
    Words data;

    bool operator==(const Received &) const = default;
};

struct Machine {
    std::mutex mutex;
    std::vector<Gpu> gpus;

    /// The requests of each escape so far.
    std::vector<std::vector<Received>> escapes;
    /// Each breach of the protocol.
    std::vector<std::string> complaints;

    /// What the next escape returns instead of running, and what queries of statistics do.
    uint32_t nextEscapeStatus = 0;
    uint32_t statisticsStatus = 0;
    /// The return code of the next such request, by command.
    std::map<std::pair<uint32_t, Key>, uint32_t> failures;
    /// Changes the next block of replies.
    std::function<void(std::span<uint32_t>)> garbleNext;
};

/// gdi32.dll exports it under this name.
extern "C" Machine *emulatedMachine();

} // namespace kmd
