// Commands as plain data. An append validates its arguments and copies them here, once; a recorded list
// stores the result and an immediate list submits it.
#pragma once

#include "backend/launch.h"
#include "backend/resources.h"

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>
#include <variant>
#include <vector>

namespace nadir::backend {

class EventState;
using EventRef = std::shared_ptr<EventState>;

/// Does nothing itself: it carries waits and a signal.
struct Marker {};

struct Copy {
    std::byte *to;
    const std::byte *from;
    size_t size;
};

/// A box of bytes. The pointers are to its first byte.
struct CopyRegion {
    using Pitch = backend::Pitch;
    std::byte *to;
    Pitch toPitch;
    const std::byte *from;
    Pitch fromPitch;
    Extent size;
    /// Keeps the images alive in which the sides lie.
    std::array<ImageRef, 2> images{};
};

/// A box of texels, of which at least one side is in an ImageStorage. So only a back end that makes those
/// meets it.
struct CopyImage {
    struct Side {
        /// The box's first byte, or null if the side is in the storage of `image`, at `origin`.
        std::byte *data = nullptr;
        Pitch pitch{};
        ImageRef image;
        Extent origin{};
    };
    Side to, from;
    Extent size;
    uint32_t texelBytes;
};

/// `size` is a multiple of the pattern's.
struct Fill {
    std::byte *to;
    size_t size;
    std::vector<std::byte> pattern;
};

struct ResetEvent {
    EventRef event;
};

/// Stores the device's clock, as 64 bits.
struct WriteTimestamp {
    std::byte *to;
};

/// Stores the ze_kernel_timestamp_result_t of each event that is signalled.
struct CopyEventTimes {
    struct Entry {
        EventRef event;
        std::byte *to;
    };
    std::vector<Entry> entries;
};

/// A marker whose times start where those of an earlier command of the same queue did.
struct EndSpan {
    EventRef start;
};

/// The application's function, to be called on a thread of the host.
struct HostCall {
    ze_host_function_callback_t function;
    void *data;
};

/// What a metric source wants done among a queue's commands. A back end knows one subclass, and meets no
/// other.
class Probe {
public:
    virtual ~Probe() = default;
};

struct Measure {
    std::shared_ptr<Probe> probe;
};

using Operation = std::variant<Marker, Copy, CopyRegion, CopyImage, Fill, Launch, ResetEvent, WriteTimestamp,
                               CopyEventTimes, EndSpan, HostCall, Measure>;

/// A function that a thread of the host calls in its turn. It must not throw.
struct FunctionProbe final : Probe {
    explicit FunctionProbe(std::function<void()> function) : run(std::move(function)) {}

    static Operation of(std::function<void()> function) {
        return Measure{std::make_shared<FunctionProbe>(std::move(function))};
    }

    const std::function<void()> run;
};

struct Command {
    Operation operation;
    std::vector<EventRef> waits;
    /// May be null.
    EventRef signal;
    Resources resources;

    bool hasEvents() const {
        return !waits.empty() || signal || std::holds_alternative<ResetEvent>(operation);
    }
};

} // namespace nadir::backend
