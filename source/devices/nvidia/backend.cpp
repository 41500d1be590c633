#include "devices/nvidia/backend.h"

#include "base/lazy.h"
#include "base/log.h"
#include "devices/nvidia/description.h"
#include "devices/nvidia/kernels/program.h"
#include "devices/nvidia/memory/manager.h"
#include "devices/nvidia/metrics/sources.h"
#include "devices/nvidia/queue/queue.h"
#include "devices/nvidia/sysman/monitor.h"

namespace nadir::nvidia {
namespace {

class NvidiaDevice final : public backend::Device {
public:
    NvidiaDevice(Gpu &gpu, const Settings &settings)
        : gpu_(gpu), client_(settings, compiler::Client::installedTools()) {}

    std::shared_ptr<const backend::Program> build(const backend::ProgramSource &source) override {
        return buildProgram(gpu_, client_, source);
    }
    std::unique_ptr<backend::Queue> createQueue(const ze_command_queue_desc_t &desc) override {
        return makeQueue(gpu_, desc.priority);
    }
    Clocks readClocks() override { return gpu_.readClocks(); }

private:
    Gpu &gpu_;
    const compiler::Client client_;
};

class NvidiaAdapter final : public backend::Adapter {
public:
    NvidiaAdapter(int device, const Settings &settings) : device_(device), settings_(settings) {}

    bool isOpen() const { return isOpen_; }
    Gpu &gpu() {
        Gpu &gpu = gpu_.get([&] { return std::make_unique<Gpu>(device_); });
        isOpen_ = true;
        return gpu;
    }

    const backend::Description &description() override {
        return description_.get([&] { return std::make_unique<backend::Description>(describe(device_)); });
    }

    void checkHealth() override {
        if (isOpen_)
            gpu().checkHealth();
    }

    std::unique_ptr<backend::Device> openDevice() override {
        return std::make_unique<NvidiaDevice>(gpu(), settings_);
    }
    std::unique_ptr<backend::Monitor> openMonitor() override {
        return makeMonitor(description().device.uuid);
    }
    std::vector<std::unique_ptr<backend::MetricSource>> openMetricSources() override {
        std::vector<std::unique_ptr<backend::MetricSource>> sources;
        const auto open = [this]() -> Gpu & { return gpu(); };
        sources.push_back(makeGpmSource(open, description().device.uuid));
        sources.push_back(makePcSamplingSource(open));
        return sources;
    }

private:
    const int device_;
    const Settings &settings_;
    Lazy<backend::Description> description_;
    Lazy<Gpu> gpu_;
    std::atomic<bool> isOpen_{false};
};

struct NvidiaBackend final : backend::Backend {
    std::string_view name() const override { return "nvidia"; }
    Features features() const override { return {}; }
    std::vector<backend::Adapter *> adapters() override {
        std::vector<backend::Adapter *> addresses(gpus.size());
        std::ranges::transform(gpus, addresses.begin(), [](const auto &gpu) { return gpu.get(); });
        return addresses;
    }
    backend::MemoryManager &memory() override { return *manager; }

    Gpu &gpuOf(backend::Adapter *device) const {
        if (device != nullptr)
            return static_cast<NvidiaAdapter *>(device)->gpu();
        const auto open = std::ranges::find_if(gpus, &NvidiaAdapter::isOpen);
        return (open != gpus.end() ? *open : gpus.front())->gpu();
    }

    std::vector<std::unique_ptr<NvidiaAdapter>> gpus;
    const std::unique_ptr<backend::MemoryManager> manager =
        makeMemoryManager([this](backend::Adapter *device) -> Gpu & { return gpuOf(device); });
};

bool isSuitable(int device) {
    const auto reaches = [&](Cuda::Fact fact, int least) {
        int value = 0;
        return cuda().fact.attempt(&value, fact, device) == 0 && value >= least;
    };
    return reaches(Cuda::Fact::Major, 7) && reaches(Cuda::Fact::ReachesPinnedAddresses, 1) &&
           reaches(Cuda::Fact::WritesWords, 1);
}

} // namespace

std::unique_ptr<backend::Backend> openBackend(const Settings &settings) {
    constexpr int notInitialized = 3;
    constexpr int onlyAStub = 34;
    constexpr int noDevice = 100;
    if (os::findInLibrary(Cuda::file(), "cuInit") == nullptr)
        return nullptr;
    const int result = cuda().init.attempt(0);
    if (result == onlyAStub || result == noDevice)
        return nullptr;
    if (result == notInitialized && forkDepth != 0)
        fail(ZE_RESULT_ERROR_UNINITIALIZED,
             "CUDA does not work in a process that was forked after it had started");
    cuda().init.check(result);
    int count = 0;
    cuda().countDevices(&count);
    auto backend = std::make_unique<NvidiaBackend>();
    for (int ordinal = 0, device = 0; ordinal < count; ++ordinal) {
        cuda().device(&device, ordinal);
        if (isSuitable(device))
            backend->gpus.push_back(std::make_unique<NvidiaAdapter>(device, settings));
        else
            log(LogLevel::Warning, text("NVIDIA GPU {} is left out: Nadir needs compute capability 7.0, CUDA "
                                        "12's driver, and host "
                                        "memory at the host's addresses",
                                        ordinal));
    }
    return backend->gpus.empty() ? nullptr : std::move(backend);
}

} // namespace nadir::nvidia
