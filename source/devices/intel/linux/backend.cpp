#include "devices/intel/backend.h"

#include "base/log.h"
#include "devices/intel/abilities.h"
#include "devices/intel/description.h"
#include "devices/intel/device.h"
#include "devices/intel/linux/pci.h"
#include "devices/intel/memory/memory_manager.h"
#include "devices/intel/metrics/sources.h"
#include "devices/intel/sysman/linux/monitor.h"
#include "os_interface/machine.h"

namespace nadir::intel {
namespace {

/// A card, and what it has once it is open for work.
class Board {
public:
    Board(const os::RenderNode &found, const Settings &settings, AddressMap &addresses)
        : card_(found),
          computes_(findProduct(found.deviceId).computes() && card_.obstacle() == nullptr),
          settings_(settings),
          addresses_(addresses) {}

    Card &card() { return card_; }
    const Settings &settings() const { return settings_; }
    /// As far as its PCI id tells.
    bool computes() const { return computes_; }
    Gpu *gpuIfOpen() const { return open_; }

    Gpu &gpu() {
        return gpu_.get([&] {
            const Hardware &hardware = card_.hardware();
            requireCompute(hardware);
            auto gpu = std::make_unique<Gpu>(hardware, settings_, addresses_,
                                             card_.kernel().connect(card_.use(), hardware));
            addresses_.addGpu(*gpu);
            open_ = gpu.get();
            return gpu;
        });
    }

private:
    Card card_;
    const bool computes_;
    const Settings &settings_;
    AddressMap &addresses_;
    Lazy<Gpu> gpu_;
    std::atomic<Gpu *> open_{nullptr};
};

class IntelAdapter final : public backend::Adapter {
public:
    using List = std::vector<std::unique_ptr<IntelAdapter>>;

    IntelAdapter(std::shared_ptr<Board> board, std::optional<uint32_t> tile)
        : board_(std::move(board)), card_(board_->card()), tile_(tile) {}

    Board &board() const { return *board_; }
    MemoryManager::Site site() const { return {board_->gpu(), tile_}; }

    const backend::Description &description() override {
        return description_.get([&] {
            auto description = std::make_unique<backend::Description>(
                describe(card_.hardware(), describePciLink(card_), tile_));
            describeWork(card_.hardware(), *description);
            return description;
        });
    }

    std::vector<Adapter *> parts() override {
        return addressesOf(parts_.get([&] {
            auto parts = std::make_unique<List>();
            const size_t tiles = card_.hardware().tiles.size();
            while (!tile_ && tiles > 1 && parts->size() < tiles)
                parts->push_back(std::make_unique<IntelAdapter>(board_, parts->size()));
            return parts;
        }));
    }

    // Intel's multi-die fabric interface. No kernel driver tells its speed.
    std::optional<ze_fabric_edge_exp_properties_t> linkBetweenParts() override {
        return {{.model = "MDFI", .duplexity = ZE_FABRIC_EDGE_EXP_DUPLEXITY_FULL_DUPLEX}};
    }

    uint64_t freeBytes() override {
        const std::vector<Tile> &tiles = card_.hardware().tiles;
        const Gpu *gpu = board_->gpuIfOpen();
        if (tiles[0].memoryBytes == 0) {
            const uint64_t usable = card_.hardware().usableSystemBytes();
            const uint64_t taken = gpu != nullptr ? gpu->chargedSystemBytes() : 0;
            return std::min(os::readSystemMemory().availableBytes, usable - std::min(taken, usable));
        }
        const std::vector<uint64_t> used =
            card_.ask([&](const os::DrmFile &node) { return card_.kernel().queryUsedBytes(node); });
        uint64_t free = 0;
        for (uint32_t tile = 0; tile < tiles.size(); ++tile) {
            // The kernel may hide its count, and does not count an object until that has pages.
            const uint64_t taken = std::max(used.at(tile), gpu != nullptr ? gpu->chargedBytes(tile) : 0);
            if (tile_.value_or(tile) == tile)
                free += tiles[tile].usableBytes() - std::min(taken, tiles[tile].usableBytes());
        }
        return free;
    }

    void checkHealth() override {
        if (Gpu *gpu = board_->gpuIfOpen())
            gpu->probe();
        else if (card_.isWedged())
            fail(ZE_RESULT_ERROR_DEVICE_LOST, "the GPU at {} is wedged, and needs a reset", card_.slot());
    }

    void recover() override {
        if (Gpu *gpu = board_->gpuIfOpen())
            gpu->recover();
    }

    uint64_t recoveries() override {
        const Gpu *gpu = board_->gpuIfOpen();
        return gpu != nullptr ? gpu->recoveries() : 0;
    }

    void flushHostWrites() override {
        if (Gpu *gpu = board_->gpuIfOpen())
            gpu->flushHostWrites();
    }

    std::unique_ptr<backend::Device> openDevice() override { return makeDevice(board_->gpu(), tile_); }
    std::unique_ptr<backend::Monitor> openMonitor() override { return makeMonitor(card_); }

    std::vector<std::unique_ptr<backend::MetricSource>> openMetricSources() override {
        const Subject subject{card_.hardware(), tile_.value_or(0), board_->settings(),
                              card_.kernel().observe(card_, tile_.value_or(0)),
                              [board = board_]() -> Gpu & { return board->gpu(); }};
        std::vector<std::unique_ptr<backend::MetricSource>> sources;
        sources.push_back(makeOaSource(subject));
        sources.push_back(makeStallSource(subject));
        return sources;
    }

    static std::vector<Adapter *> addressesOf(const List &adapters) {
        std::vector<Adapter *> addresses;
        addresses.reserve(adapters.size());
        for (const auto &adapter : adapters)
            addresses.push_back(adapter.get());
        return addresses;
    }

private:
    std::shared_ptr<Board> board_;
    Card &card_;
    std::optional<uint32_t> tile_;
    Lazy<backend::Description> description_;
    Lazy<List> parts_;
};

struct IntelBackend final : backend::Backend {
    std::string_view name() const override { return "intel"; }
    Features features() const override {
        const bool computes =
            std::ranges::any_of(cards, [](const auto &card) { return card->board().computes(); });
        Features features{
            .kernels = computes, .sharing = computes, .semaphores = computes, .bindlessImages = false};
        for (const auto &card : cards) {
            if (!card->board().computes())
                continue;
            const Generation &generation = card->board().card().hardware().generation();
            features.images |= generation.core.hasSampler;
            features.bindlessImages |= generation.hasBindlessImages();
        }
        return features;
    }
    std::vector<backend::Adapter *> adapters() override { return IntelAdapter::addressesOf(cards); }
    backend::MemoryManager &memory() override { return manager; }

    MemoryManager::Site siteOf(backend::Adapter *device) const {
        if (device != nullptr)
            return static_cast<IntelAdapter *>(device)->site();
        // Any will do for host memory, so none is woken for it while another is in use.
        const auto cost = [](const auto &card) {
            const Gpu *gpu = card->board().gpuIfOpen();
            return gpu != nullptr ? (gpu->isLost() ? 2 : 0) : (card->board().computes() ? 1 : 3);
        };
        return (*std::ranges::min_element(cards, {}, cost))->site();
    }

    AddressMap addresses;
    IntelAdapter::List cards;
    MemoryManager manager{addresses, [this](backend::Adapter *device) { return siteOf(device); }};
};

} // namespace

std::unique_ptr<backend::Backend> openBackend(const Settings &settings) {
    auto backend = std::make_unique<IntelBackend>();
    std::vector<Error> failures;
    for (const os::RenderNode &found : os::findRenderNodes()) {
        if (found.driver != "i915" && found.driver != "xe")
            continue;
        try {
            const auto board = std::make_shared<Board>(found, settings, backend->addresses);
            backend->cards.push_back(std::make_unique<IntelAdapter>(board, std::nullopt));
        } catch (const Error &error) {
            rethrowIfExhausted(error);
            const bool refused = error.code() == ZE_RESULT_ERROR_INSUFFICIENT_PERMISSIONS;
            failures.emplace_back(error.code(),
                                  text("the Intel GPU at {} is left out: {}{}",
                                       found.device.filename().native(), error.what(),
                                       refused ? "; join the node's group, usually \"render\"" : ""));
        }
    }
    if (backend->cards.empty() && !failures.empty())
        throw failures.front();
    for (const Error &failure : failures)
        log(LogLevel::Warning, failure.what());
    return backend->cards.empty() ? nullptr : std::move(backend);
}

} // namespace nadir::intel
