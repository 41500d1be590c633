#include "devices/host/backend.h"

#include "base/lazy.h"
#include "compiler/client.h"
#include "devices/host/allocator.h"
#include "devices/host/description.h"
#include "devices/host/monitor.h"
#include "devices/host/program.h"
#include "devices/host/queue.h"

namespace nadir::host {
namespace {

class HostDevice final : public backend::Device {
public:
    HostDevice(const Cpu &cpu, Allocator &allocator, const Settings &settings)
        : isa_(cpu.isa),
          allocator_(allocator),
          compiler_(settings, compiler::Client::installedTools()),
          pool_(cpu.processor.cpus, cpu.threads) {}

    backend::Memory allocate(ze_memory_type_t, size_t size, size_t alignment) override {
        return allocator_.allocate(size, alignment, ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
    }

    std::shared_ptr<const backend::Program> build(const backend::ProgramSource &source) override {
        return buildProgram(compiler_, isa_, source);
    }

    std::unique_ptr<backend::Queue> createQueue(uint32_t, uint32_t) override { return makeQueue(pool_); }

    Clocks readClocks() override {
        const auto now = os::rawMonotonicTime();
        return {now, static_cast<uint64_t>(now.count())};
    }

private:
    const compiler::HostIsa &isa_;
    Allocator &allocator_;
    compiler::Client compiler_;
    ThreadPool pool_;
};

class HostBackend final : public backend::Backend, backend::Adapter {
public:
    explicit HostBackend(const Settings &settings) : settings_(settings), isa_(chooseIsa(settings.hostIsa)) {}

    std::string_view name() const override { return "host"; }
    std::vector<Adapter *> adapters() override { return {this}; }

    backend::Memory allocateHost(size_t size, size_t alignment) override {
        return machine().allocator.allocate(size, alignment, ZE_RESULT_ERROR_OUT_OF_HOST_MEMORY);
    }

    const backend::Description &description() override { return machine().description; }

    std::unique_ptr<backend::Device> openDevice() override {
        return std::make_unique<HostDevice>(machine().cpu, machine().allocator, settings_);
    }

    std::unique_ptr<backend::Monitor> openMonitor() override {
        return makeMonitor(machine().cpu.processor, "/");
    }

private:
    /// Learning it takes a hundred system calls, which a monitor of GPUs has no use for.
    struct Machine {
        explicit Machine(const compiler::HostIsa &isa)
            : cpu(findCpu(isa)), description(describe(cpu)), allocator(cpu.memoryBytes) {}
        Cpu cpu;
        backend::Description description;
        Allocator allocator;
    };

    Machine &machine() {
        return machine_.get([&] { return std::make_unique<Machine>(isa_); });
    }

    const Settings &settings_;
    const compiler::HostIsa &isa_;
    Lazy<Machine> machine_;
};

} // namespace

std::unique_ptr<backend::Backend> openBackend(const Settings &settings) {
    return std::make_unique<HostBackend>(settings);
}

} // namespace nadir::host
