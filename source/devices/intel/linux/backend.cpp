#include "devices/intel/backend.h"

#include "base/log.h"
#include "devices/intel/description.h"
#include "devices/intel/linux/monitor.h"
#include "devices/intel/linux/pci.h"

namespace nadir::intel {
namespace {

[[noreturn]] void failToCompute() {
    fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
         "Nadir monitors Intel GPUs, but runs no work on them; the host device does");
}

class IntelAdapter final : public backend::Adapter {
public:
    using List = std::vector<std::unique_ptr<IntelAdapter>>;

    IntelAdapter(std::shared_ptr<Card> card, std::optional<uint32_t> tile)
        : card_(std::move(card)), tile_(tile) {}

    const backend::Description &description() override {
        return description_.get([&] {
            return std::make_unique<backend::Description>(
                describe(card_->hardware(), describePciLink(*card_), tile_));
        });
    }

    std::vector<Adapter *> parts() override {
        return addressesOf(parts_.get([&] {
            auto parts = std::make_unique<List>();
            const size_t tiles = card_->hardware().tiles.size();
            while (!tile_ && tiles > 1 && parts->size() < tiles)
                parts->push_back(std::make_unique<IntelAdapter>(card_, parts->size()));
            return parts;
        }));
    }

    void checkHealth() override {
        if (card_->isWedged())
            fail(ZE_RESULT_ERROR_DEVICE_LOST, "the GPU at {} is wedged, and needs a reset", card_->slot());
    }

    std::unique_ptr<backend::Device> openDevice() override {
        if (card_->hardware().product.generation == nullptr)
            fail(ZE_RESULT_ERROR_UNSUPPORTED_VERSION,
                 "Nadir does not know the GPU with PCI id {:#06x}, and only monitors it",
                 card_->hardware().deviceId);
        failToCompute();
    }

    std::unique_ptr<backend::Monitor> openMonitor() override { return makeMonitor(*card_); }

    static std::vector<Adapter *> addressesOf(const List &adapters) {
        std::vector<Adapter *> addresses;
        addresses.reserve(adapters.size());
        for (const auto &adapter : adapters)
            addresses.push_back(adapter.get());
        return addresses;
    }

private:
    std::shared_ptr<Card> card_;
    std::optional<uint32_t> tile_;
    Lazy<backend::Description> description_;
    Lazy<List> parts_;
};

struct IntelBackend final : backend::Backend {
    std::string_view name() const override { return "intel"; }
    std::vector<backend::Adapter *> adapters() override { return IntelAdapter::addressesOf(cards); }
    backend::MemoryManager &memory() override { failToCompute(); }

    IntelAdapter::List cards;
};

} // namespace

std::unique_ptr<backend::Backend> openBackend() {
    auto backend = std::make_unique<IntelBackend>();
    std::vector<Error> failures;
    for (const os::RenderNode &found : os::findRenderNodes()) {
        if (found.driver != "i915" && found.driver != "xe")
            continue;
        try {
            const auto card = std::make_shared<Card>(found, found.driver == "xe" ? xeDriver() : i915Driver());
            backend->cards.push_back(std::make_unique<IntelAdapter>(card, std::nullopt));
        } catch (const Error &error) {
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
