#include "devices/intel/backend.h"

#include "base/log.h"
#include "devices/intel/description.h"
#include "devices/intel/sysman/windows/domains.h"

#include <bit>

namespace nadir::intel {
namespace {

[[noreturn]] void failToWork() {
    fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE,
         "on Windows, Nadir monitors Intel GPUs and gives them no work or memory; the host device copies");
}

class IntelAdapter final : public backend::Adapter {
public:
    explicit IntelAdapter(std::unique_ptr<Card> card) : card_(std::move(card)) {}

    std::array<uint32_t, 4> address() const {
        return std::bit_cast<std::array<uint32_t, 4>>(card_->address());
    }

    const backend::Description &description() override {
        return description_.get([&] {
            auto description = std::make_unique<backend::Description>(describe(
                card_->hardware(), {.address = card_->address(), .maxSpeed = linkSpeed()}, std::nullopt));
            description->luid = std::bit_cast<ze_device_luid_ext_t>(card_->adapter().luid());
            return description;
        });
    }

    void checkHealth() override { card_->adapter().query<os::d3dkmt::AdapterType>(); }

    std::unique_ptr<backend::Device> openDevice() override { failToWork(); }
    std::unique_ptr<backend::Monitor> openMonitor() override { return makeMonitor(*card_); }

private:
    /// A GPU keeps its name and its ids even if its kernel driver refuses escapes.
    ze_pci_speed_ext_t linkSpeed() {
        try {
            const zes_pci_speed_t speed = makePciLink(*card_)->properties().maxSpeed;
            return {speed.gen, speed.width, speed.maxBandwidth};
        } catch (const Error &error) {
            log(LogLevel::Warning, error.what());
            return {-1, -1, -1};
        }
    }

    const std::unique_ptr<Card> card_;
    Lazy<backend::Description> description_;
};

struct IntelBackend final : backend::Backend {
    std::string_view name() const override { return "intel"; }
    Features features() const override {
        return {.kernels = false, .sharing = false, .metrics = false, .luids = true};
    }
    std::vector<backend::Adapter *> adapters() override {
        std::vector<backend::Adapter *> addresses(cards.size());
        std::ranges::transform(cards, addresses.begin(), [](const auto &card) { return card.get(); });
        return addresses;
    }
    backend::MemoryManager &memory() override { failToWork(); }

    std::vector<std::unique_ptr<IntelAdapter>> cards;
};

/// Null for another vendor's GPU, and for what only drives a display with another's help.
std::unique_ptr<Card> openCard(std::unique_ptr<os::DisplayAdapter> adapter, const Settings &settings) {
    using Type = os::d3dkmt::AdapterType;
    const uint32_t flags = adapter->query<Type>().flags;
    if ((flags & (Type::isSoftware | Type::isIndirectDisplay)) != 0)
        return nullptr;
    const auto ids = adapter->query<os::d3dkmt::DeviceIds>();
    // Intel's NPUs are adapters too, which do not render.
    if (ids.vendor != 0x8086 || (flags & Type::renders) == 0)
        return nullptr;
    return std::make_unique<Card>(std::move(adapter), ids, settings.kmdEscapeCode);
}

} // namespace

std::unique_ptr<backend::Backend> openBackend(const Settings &settings) {
    auto backend = std::make_unique<IntelBackend>();
    std::vector<Error> failures;
    for (auto &adapter : os::DisplayAdapter::findAll()) {
        try {
            if (auto card = openCard(std::move(adapter), settings))
                backend->cards.push_back(std::make_unique<IntelAdapter>(std::move(card)));
        } catch (const Error &error) {
            failures.emplace_back(error.code(), text("a GPU is left out: {}", error.what()));
        }
    }
    if (backend->cards.empty() && !failures.empty())
        throw failures.front();
    for (const Error &failure : failures)
        log(LogLevel::Warning, failure.what());
    std::ranges::sort(backend->cards, {}, &IntelAdapter::address);
    return backend->cards.empty() ? nullptr : std::move(backend);
}

} // namespace nadir::intel
