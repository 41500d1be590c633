#pragma once

#include "devices/intel/linux/card.h"

namespace nadir::intel {

std::unique_ptr<Observer> observeXe(const Card &card, uint32_t tile);
std::unique_ptr<Observer> observeI915(const Card &card);

/// What both kernel drivers do alike.
class DrmObserver : public Observer {
public:
    /// `sysctl` names the setting that lets every user observe.
    DrmObserver(const Card &card, uint32_t tile, const char *sysctl)
        : card_(card), tile_(tile), sysctl_(sysctl) {}

    backend::Device::Clocks readClocks() final;

protected:
    const Card &card() const { return card_; }
    /// One that computes or renders.
    const Engine &mainEngine() const;

    /// These two return the ioctl's result, or the negative errno.
    int control(unsigned long request, void *argument) const;
    virtual int addConfiguration(std::string_view uuid, const OaRegisters &registers) const = 0;
    virtual void removeConfiguration(uint64_t id) const = 0;

    /// Calls `open(id)` while the kernel knows the registers by that id. A stream keeps its own copy.
    os::Descriptor withConfiguration(const OaRegisters &registers,
                                     const std::function<int(uint64_t)> &open) const;
    /// Takes the result of an ioctl that opens a stream of `what`. Reading it does not block.
    os::Descriptor adopt(int result, std::string_view what) const;

private:
    [[noreturn]] void refuse(int error, std::string_view what) const;

    const Card &card_;
    const uint32_t tile_;
    const char *const sysctl_;
};

/// A stream's descriptor, and a buffer to read it into.
class DrmReportFile : public ReportFile {
public:
    explicit DrmReportFile(os::Descriptor file) : file_(std::move(file)) {}

    void read(backend::ReportSink &sink) final;

protected:
    int descriptor() const { return file_.get(); }
    /// What one read has given.
    virtual void unpack(std::span<const std::byte> bytes, backend::ReportSink &sink) = 0;
    /// A read has failed with EIO. Returns false if that ends the stream.
    virtual bool recover(backend::ReportSink &sink) = 0;

private:
    const os::Descriptor file_;
    std::vector<std::byte> buffer_ = std::vector<std::byte>(size_t{256} << 10);
};

} // namespace nadir::intel
