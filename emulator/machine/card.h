// The state of one card: its engines, what they have counted, and its power management.
#pragma once

#include "eu/walker.h"
#include "machine/description.h"
#include "system/tree.h"

namespace nadir::emulator {

/// The time that drives all counters.
class Clock {
public:
    std::int64_t now() const { return frozenAt_.value_or(nowNs()) + offset_; }
    void freeze() { frozenAt_ = frozenAt_.value_or(nowNs()); }
    void advance(std::int64_t ns) { offset_ += ns; }

private:
    std::optional<std::int64_t> frozenAt_;
    std::int64_t offset_ = 0;
};

class Card;
class Queue;

/// Work that goes on between system calls, as a GPU's does.
class Worker {
public:
    virtual ~Worker() = default;
    /// Does a little, without blocking.
    virtual Progress work() = 0;
    /// The card's engines are reset, and what runs on them is lost.
    virtual void resetEngines(const Card &) {}
};

struct Gt {
    unsigned tile;
    bool media;
};

struct Engine {
    EngineClass type;
    unsigned instance;
    unsigned gt;

    auto operator<=>(const Engine &) const = default;
};

/// What one DRM client has used.
struct Usage {
    std::array<double, engineClassNames.size()> busyNs{};
    /// In system memory, then in each tile's.
    std::array<std::uint64_t, 3> bytes{};
};

struct Load {
    Engine engine;
    /// The SR-IOV function; 0 is the physical one.
    unsigned function = 0;
    /// The load ends with its client.
    std::optional<std::weak_ptr<Usage>> client;
    double busy = 0;
    /// The queue whose batch this is; null for a scripted load.
    const Worker *source = nullptr;
};

/// What an engine has carried out.
struct Executed {
    std::uint64_t batches = 0;
    std::uint64_t commands = 0;
    std::uint64_t walkers = 0;
    std::uint64_t blits = 0;
};

/// The engines stand still until the kernel notices.
struct Hang {
    std::int64_t noticedAfterNs;
    /// When it first held up a batch.
    std::optional<std::int64_t> sinceNs;
};

/// After `skip` ioctls of a kind have passed, the next `count` fail.
struct IoctlFailure {
    /// As _IOC_NR gives it. Without one, every ioctl is of the kind.
    std::optional<unsigned> number;
    int error;
    std::uint64_t count;
    std::uint64_t skip;
};

/// Totals since the driver was bound.
struct Counters {
    struct OfGt {
        double busyNs = 0;
        /// Out of its idle state: busy, or kept awake by a stream.
        double awakeNs = 0;
        /// Integrals of the frequencies, in MHz times seconds.
        double actualMegacycles = 0;
        double requestedMegacycles = 0;
        /// Its share of what the package would draw if all GTs were as busy.
        double joules = 0;
    };

    double elapsedNs = 0;
    double packageJoules = 0;
    double cardJoules = 0;
    std::vector<OfGt> gts;
    /// By engine and SR-IOV function.
    std::map<std::pair<Engine, unsigned>, double> engineBusyNs;
};

/// What batches can do with a tile's OA unit while a stream has it.
class OaTap {
public:
    virtual ~OaTap() = default;
    virtual void trigger(std::uint32_t value) = 0;
    /// For MI_REPORT_PERF_COUNT.
    virtual std::string reportNow(std::uint32_t id) = 0;
};

class Stream;

/// What starts over when the driver is bound. A file that was opened on an earlier binding keeps that one.
struct Binding {
    bool ended = false;
    bool wedged = false;
    bool suspended = false;
    /// Each open event of xe's PMU keeps the card awake.
    unsigned powerHolders = 0;
    std::int64_t timestampOffset = 0;
    std::vector<Load> loads;
    std::vector<std::weak_ptr<Usage>> clients;
    /// Each is listed for as long as it lives.
    std::vector<const Queue *> queues;
    /// By buffer objects: in system memory, then in each tile's.
    std::array<std::uint64_t, 3> allocatedBytes{};
    /// Only these wake a thread that waits for a user fence.
    std::uint64_t interrupts = 0;
    /// Whether other cards reach its memory across PCI, and it theirs. Upstream's i915 does not try.
    bool hasPeers = true;
    /// Intel's i915 ignores the offset with which a dma-buf is mapped.
    bool mapsDmaBufsFromStart = false;
    bool hasSmallBar = false;
    bool isVirtualFunction = false;
    std::optional<Hang> hang;
    std::uint32_t engineResets = 0;
    std::weak_ptr<Usage> master;
    /// The ids of OA configurations, by their UUIDs.
    std::map<std::string, std::uint64_t> oaConfigurations;
    /// By tile.
    std::array<std::weak_ptr<OaTap>, 2> oaTaps;
    std::array<unsigned, 2> openStreams{};
    std::array<std::weak_ptr<Stream>, 2> stallStreams;
    /// The compute engines among which Intel's i915 has divided a tile, and the batches that keep it so.
    struct ComputeMode {
        unsigned engines = 0;
        std::vector<std::weak_ptr<void>> batches;
    };
    std::array<ComputeMode, 2> computeModes;
    /// drm-ras counters, by severity and component.
    std::array<std::array<std::uint32_t, 6>, 2> errors{};
};

class Card {
public:
    Card(Description description, unsigned index, Tree &tree, const Clock &clock);

    Description &description() { return description_; }
    const Gpu &gpu() const { return description_.gpu; }
    bool onXe() const { return description_.driver == Driver::xe; }
    /// Intel's out-of-tree i915, which counts as i915 wherever it is not told apart.
    bool onPrelim() const { return onPrelim_; }
    unsigned index() const { return index_; }

    const std::string &pciFolder() const { return pciFolder_; }
    std::string cardFolder() const;
    std::string primaryName() const;
    std::string renderName() const;
    std::string pmuName() const;
    std::uint32_t pmuType() const { return firstPmuType + index_; }
    /// The absolute path of a file that is named as in Description::files.
    std::string pathOf(const std::string &name) const;
    /// What such a file holds, if it is there and holds a number.
    std::optional<std::uint64_t> number(const std::string &name) const;

    const std::vector<Gt> &gts() const { return gts_; }
    unsigned mainGtOf(unsigned tile) const { return gpu().mediaVersion ? 2 * tile : tile; }
    /// The engines that user space may use.
    std::vector<Engine> engines() const;
    bool has(const Engine &engine) const;
    /// Such as "ccs0". Each tile counts its own.
    static std::string engineName(const Engine &engine);
    /// i915 counts the engines of a class through all tiles.
    unsigned i915Instance(const Engine &engine) const {
        return gts_[engine.gt].tile * gpu().engines[engine.type] + engine.instance;
    }
    /// By class, and then by that number.
    std::vector<Engine> i915Engines() const;
    std::optional<Engine> findI915Engine(unsigned type, unsigned instance) const;

    void bind();
    const std::shared_ptr<Binding> &binding() const { return binding_; }

    /// Brings the counters up to the present.
    const Counters &counters();
    void setLoad(const Load &load);
    /// The share of time that the busiest engine of the GT works.
    double busyShare(unsigned gt) const;
    /// In MHz. Under load both are the upper limit.
    std::uint64_t actualFrequency(unsigned gt) const;
    std::uint64_t requestedFrequency(unsigned gt) const;
    std::uint64_t highestFrequency(unsigned gt) const { return number(frequencyFile(gt, "max")).value_or(0); }
    std::uint64_t timestamp() const;
    unsigned timestampBits() const { return gpu().version >= 2000 ? 64 : 36; }
    /// Region 0 is system memory, and the next are the tiles'.
    std::uint64_t totalBytes(unsigned region) const;
    std::uint64_t usedBytes(unsigned region) const;

    /// Notes an access for which a kernel resumes the card.
    void wake(std::string_view cause);
    bool trySuspend();

    bool plugged = false;
    std::uint64_t resets = 0;
    std::uint64_t wakeUps = 0;
    std::string wakeUpCauses;
    /// A line for each batch that was lost.
    std::string faults;
    std::map<Engine, Executed> executed;
    /// By tile.
    std::array<eu::Activity, 2> activity;
    /// How many were made, by _IOC_NR.
    std::array<std::uint64_t, 256> ioctls{};
    std::vector<IoctlFailure> ioctlFailures;

private:
    /// Far above the types of the host's own PMUs.
    static constexpr std::uint32_t firstPmuType = 1000;

    std::string frequencyFile(unsigned gt, std::string_view which) const;

    Description description_;
    bool onPrelim_ = description_.files.contains("prelim_uapi_version");
    unsigned index_;
    Tree &tree_;
    const Clock &clock_;
    std::string pciFolder_;
    std::vector<Gt> gts_;
    std::shared_ptr<Binding> binding_ = std::make_shared<Binding>(Binding{.ended = true});
    Counters counters_;
    std::int64_t countedUntil_ = 0;
};

} // namespace nadir::emulator
