#include "devices/nvidia/queue/kernel_output.h"

#include "base/log.h"
#include "common/kernels/kernel_text.h"
#include "compiler/ptx_module.h"
#include "devices/nvidia/memory/residence.h"

#include <bit>
#include <cstring>

namespace nadir::nvidia {
namespace {

using compiler::PtxOutput;
using compiler::PtxRecord;

constexpr size_t outputBytes = sizeof(PtxOutput) + sizeof(uint64_t) * compiler::ptxOutputWords;

/// Fetches the strings that records point to, each once.
class DeviceTexts {
public:
    explicit DeviceTexts(const Gpu &gpu) : gpu_(gpu) {}

    const char *at(uint64_t address) {
        const auto [entry, isNew] = known_.try_emplace(address);
        if (isNew)
            entry->second = fetch(std::bit_cast<const char *>(address));
        return entry->second.c_str();
    }

private:
    std::string fetch(const char *start) const {
        if (residenceOf(start) == Residence::Pinned)
            return start;
        // A work-item's own memory is gone by now.
        void *first = nullptr;
        size_t bytes = 0;
        if (cuda().memGetAddressRange.attempt(&first, &bytes, start) != 0)
            return "(unreadable)";
        std::string text(std::min<size_t>(static_cast<char *>(first) + bytes - start, backend::maxPrintBytes),
                         '\0');
        gpu_.copyNow(text.data(), start, text.size());
        return text.substr(0, text.find('\0'));
    }

    const Gpu &gpu_;
    std::map<uint64_t, std::string> known_;
};

void writeText(std::span<const uint64_t> words, DeviceTexts &texts) {
    std::vector<backend::PrintValue> values((words.size() - 1) / 2);
    std::ranges::copy(std::as_bytes(words.subspan(1, 2 * values.size())),
                      std::as_writable_bytes(std::span(values)).begin());
    const char *format = texts.at(words[0]);
    if (const auto output =
            backend::formatPrint(format, values, [&](uint64_t address) { return texts.at(address); }))
        (void)std::fwrite(output->data(), 1, output->size(), stdout);
    else
        log(LogLevel::Warning,
            text("printf's format {} does not suit its arguments, or makes more than {} bytes", quote(format),
                 backend::maxPrintBytes));
}

[[noreturn]] void abortFor(std::span<const uint64_t> words, DeviceTexts &texts) {
    backend::abortFor({texts.at(words[0]),
                       texts.at(words[1]),
                       texts.at(words[2]),
                       words[3],
                       {words[4], words[5], words[6]},
                       {words[7], words[8], words[9]}});
}

} // namespace

KernelOutput::KernelOutput(Gpu &gpu, Cuda::Stream stream)
    : gpu_(gpu), memory_(gpu.own().allocateOnDevice(outputBytes)) {
    cuda().memsetD8Async(memory_->data(), 0, outputBytes, stream);
}

backend::KernelFault KernelOutput::drain(Cuda::Stream stream) const {
    PtxOutput header{};
    gpu_.copyNow(&header, memory_->data(), sizeof header);
    const auto fault = static_cast<backend::KernelFault>(header.fault);
    if (header.words == 0)
        return fault;
    std::vector<uint64_t> words(std::min(header.words, compiler::ptxOutputWords));
    gpu_.copyNow(words.data(), memory_->data() + sizeof header, std::span(words).size_bytes());
    cuda().memsetD8Async(memory_->data(), 0, sizeof header + std::span(words).size_bytes(), stream);
    DeviceTexts texts(gpu_);
    // A record that did not fit has left zeros.
    for (auto rest = std::span(words); !rest.empty() && rest[0] >> 32 != 0 && rest[0] >> 32 < rest.size();) {
        const auto record = rest.subspan(1, rest[0] >> 32);
        const auto kind = static_cast<PtxRecord>(rest[0]);
        if (kind == PtxRecord::Print)
            writeText(record, texts);
        else if (kind == PtxRecord::FailedAssertion &&
                 record.size_bytes() == sizeof(backend::FailedAssertion))
            abortFor(record, texts);
        rest = rest.subspan(1 + record.size());
    }
    (void)std::fflush(stdout);
    if (header.words > compiler::ptxOutputWords)
        log(LogLevel::Warning, "a kernel has printed more than its buffer holds; the rest is lost");
    return fault;
}

} // namespace nadir::nvidia
