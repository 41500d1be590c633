#include "devices/host/backend.h"

#include "base/lazy.h"
#include "devices/host/description.h"
#include "devices/host/image.h"
#include "devices/host/memory/allocator.h"
#include "devices/host/queue/queue.h"
#include "devices/host/sysman/monitor.h"
#include "devices/host/system.h"
#include "os_interface/machine.h"

#include <set>

namespace nadir::host {
namespace {

class HostDevice final : public backend::Device {
public:
    HostDevice(const Cpu &cpu, const Settings &settings, CodeMap &code, Rosters rosters, bool isWhole)
        : settings_(settings),
          isWhole_(isWhole),
          builder_(makeBuilder(settings, cpu.isa, code)),
          pool_(cpu.processor.cpus, cpu.threads, cpu.cacheBytes(), std::move(rosters)) {}

    std::shared_ptr<const backend::Program> build(const backend::ProgramSource &source) override {
        return builder_(source);
    }

    backend::Translation translate(const backend::ProgramInput &input,
                                   std::span<const backend::Header> headers) override {
        return translateSource(settings_, input, headers);
    }

    std::unique_ptr<backend::Queue> createQueue(const ze_command_queue_desc_t &desc) override {
        // The application's threads may be on any CPU, and a part's work stays on its own.
        return makeQueue(pool_, backend::priorityOf(desc), isWhole_);
    }

    ze_image_sampler_filter_flags_t filtersOf(const backend::TexelFormat &format) const override {
        return compiler::softwareFiltersOf(format);
    }

    bool readsYuv(ze_image_format_layout_t) const override { return true; }

    backend::ImageRef createImage(const backend::ImageSpec &spec) override { return makeImage(spec); }

    Clocks readClocks() override {
        const auto now = os::rawMonotonicTime();
        return {now, static_cast<uint64_t>(now.count())};
    }

private:
    const Settings &settings_;
    const bool isWhole_;
    const Builder builder_;
    ThreadPool pool_;
};

/// Learning it takes a hundred system calls, which a monitor of GPUs has no use for.
struct Machine {
    Machine(const compiler::HostIsa &isa, std::span<const unsigned> factors)
        : cpu(findCpu(isa)), whole(divide(os::locateCpus(cpu.processor.cpus, "/"), factors)) {}

    Cpu cpu;
    Partition whole;
};

/// What all of the host's devices share.
class Host {
public:
    explicit Host(const Settings &settings)
        : settings_(settings),
          isa_(chooseIsa(settings.hostIsa)),
          factors_(parsePartition(settings.hostPartition)) {}

    const Settings &settings() const { return settings_; }
    CodeMap &code() { return code_; }
    const Machine &machine() {
        return machine_.get([&] { return std::make_unique<Machine>(isa_, factors_); });
    }

private:
    const Settings &settings_;
    const compiler::HostIsa &isa_;
    const std::vector<unsigned> factors_;
    Lazy<Machine> machine_;
    CodeMap code_;
};

class HostAdapter final : public backend::Adapter {
public:
    /// No `partition` means the whole machine.
    explicit HostAdapter(Host &host, std::optional<Partition> partition = {}, uint32_t number = 0)
        : host_(host), partition_(std::move(partition)), number_(number) {}

    const backend::Description &description() override {
        return description_.get([&] {
            auto description = std::make_unique<backend::Description>(describe(cpu(), partition()));
            description->ipVersion = host_.settings().ipVersion;
            description->device.subdeviceId = number_;
            return description;
        });
    }

    std::vector<Adapter *> parts() override {
        const List &parts = parts_.get([&] {
            auto list = std::make_unique<List>();
            for (const Partition &part : partition().parts)
                list->push_back(std::make_unique<HostAdapter>(host_, part, list->size()));
            return list;
        });
        std::vector<Adapter *> addresses(parts.size());
        std::ranges::transform(parts, addresses.begin(), [](const auto &part) { return part.get(); });
        return addresses;
    }

    Adapter &narrowedTo(std::span<Adapter *const> kept) override {
        std::set<os::Place> places;
        double share = 0;
        for (Adapter *adapter : kept) {
            const Partition &part = static_cast<HostAdapter *>(adapter)->partition();
            places.insert(part.places.begin(), part.places.end());
            share += part.share;
        }
        const std::lock_guard lock(mutex_);
        HostAdapter &narrowed = *narrowed_.emplace_back(std::make_unique<HostAdapter>(
            host_, Partition{{places.begin(), places.end()}, share, partition().position}, number_));
        narrowed.kept_.assign(kept.begin(), kept.end());
        return narrowed;
    }

    // Both directions compete for the same memory channels.
    std::optional<ze_fabric_edge_exp_properties_t> linkBetweenParts() override {
        return {{.model = "System memory", .duplexity = ZE_FABRIC_EDGE_EXP_DUPLEXITY_HALF_DUPLEX}};
    }

    uint64_t freeBytes() override {
        return static_cast<uint64_t>(static_cast<double>(os::readSystemMemory().availableBytes) *
                                     partition().share);
    }

    std::unique_ptr<backend::Device> openDevice() override {
        return std::make_unique<HostDevice>(cpu(), host_.settings(), host_.code(), rosters(), !partition_);
    }

    std::unique_ptr<backend::Monitor> openMonitor() override {
        return makeMonitor(cpu().processor, "/", partition().parts);
    }

    std::vector<std::unique_ptr<backend::MetricSource>> openMetricSources() override {
        return makeMetricSources(rosters(), host_.code());
    }

    /// The NUMA node that it lies within, where the machine has several.
    std::optional<unsigned> node() const {
        const auto isOnOneNode = [](const Partition &cpus) {
            return cpus.places.front().node == cpus.places.back().node;
        };
        if (isOnOneNode(host_.machine().whole) || !isOnOneNode(partition()))
            return std::nullopt;
        return partition().places.front().node;
    }

private:
    using List = std::vector<std::unique_ptr<HostAdapter>>;

    const Partition &partition() const { return partition_ ? *partition_ : host_.machine().whole; }
    const Cpu &cpu() {
        return cpu_.get([&] { return std::make_unique<Cpu>(partOf(host_.machine().cpu, partition())); });
    }

    Rosters rosters() {
        Rosters all;
        for (Adapter *part : kept_.empty() ? parts() : kept_)
            std::ranges::copy(static_cast<HostAdapter *>(part)->rosters(), std::back_inserter(all));
        return all.empty() ? Rosters{&roster_} : all;
    }

    Host &host_;
    const std::optional<Partition> partition_;
    const uint32_t number_;
    Lazy<Cpu> cpu_;
    Lazy<backend::Description> description_;
    Lazy<List> parts_;
    std::mutex mutex_;
    List narrowed_;
    /// The parts that it was narrowed to, if it was.
    std::vector<Adapter *> kept_;
    Roster roster_;
};

class HostBackend final : public backend::Backend {
public:
    explicit HostBackend(const Settings &settings) : host_(settings) {}

    std::string_view name() const override { return "host"; }
    Features features() const override { return systemFeatures(); }
    std::vector<backend::Adapter *> adapters() override { return {&whole_}; }

    backend::MemoryManager &memory() override {
        return allocator_.get([&] {
            return std::make_unique<Allocator>(host_.machine().cpu.memoryBytes, [](backend::Adapter &device) {
                return static_cast<HostAdapter &>(device).node();
            });
        });
    }

private:
    Host host_;
    HostAdapter whole_{host_};
    Lazy<Allocator> allocator_;
};

} // namespace

std::unique_ptr<backend::Backend> openBackend(const Settings &settings) {
    return std::make_unique<HostBackend>(settings);
}

} // namespace nadir::host
