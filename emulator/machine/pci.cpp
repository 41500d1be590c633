#include "machine/pci.h"

#include "system/caller.h"

#include <fmt/format.h>

#include <linux/pci_regs.h>
#include <sys/sysinfo.h>

#include <bit>

namespace nadir::emulator {
namespace {

constexpr std::uint16_t intel = 0x8086;
constexpr std::uint16_t subsystemId = 0x1100;

std::string configurationSpace(const PciFunction &function) {
    std::string space(PCI_CFG_SPACE_EXP_SIZE, '\0');
    const auto put = [&](size_t offset, size_t size, std::uint64_t value) {
        space.replace(offset, size, bytesOf(value), 0, size);
    };
    put(PCI_VENDOR_ID, 2, intel);
    put(PCI_DEVICE_ID, 2, function.deviceId);
    put(PCI_COMMAND, 2, PCI_COMMAND_MEMORY | PCI_COMMAND_MASTER);
    put(PCI_STATUS, 2, PCI_STATUS_CAP_LIST);
    put(PCI_CLASS_REVISION, 4, function.classCode << 8 | function.revision);
    if (!function.isBridge()) {
        put(PCI_SUBSYSTEM_VENDOR_ID, 2, intel);
        put(PCI_SUBSYSTEM_ID, 2, subsystemId);
    } else {
        put(PCI_HEADER_TYPE, 1, PCI_HEADER_TYPE_BRIDGE);
        put(PCI_PRIMARY_BUS, 3, function.address.bus | function.firstBus << 8 | function.lastBus << 16);
    }
    for (size_t index = 0; index < function.bars.size(); ++index)
        put(PCI_BASE_ADDRESS_0 + 8 * index, 8,
            function.bars[index].start | PCI_BASE_ADDRESS_MEM_TYPE_64 |
                (index ? PCI_BASE_ADDRESS_MEM_PREFETCH : 0));

    constexpr size_t express = 0x40;
    const unsigned link = function.generation | function.lanes << 4;
    put(PCI_CAPABILITY_LIST, 1, express);
    put(express, 1, PCI_CAP_ID_EXP);
    put(express + PCI_EXP_FLAGS, 2, 2 | static_cast<unsigned>(function.port) << 4);
    put(express + PCI_EXP_LNKCAP, 4, link);
    put(express + PCI_EXP_LNKSTA, 2, link);
    put(express + PCI_EXP_LNKCAP2, 4, (2U << function.generation) - 2);
    put(express + PCI_EXP_LNKCTL2, 2, function.generation);

    if (function.bars.size() > 1 && function.port == PciFunction::Port::endpoint) {
        // Sizes are powers of two, counted from 1 MiB. The BAR is at its largest, and 256 MiB is the least.
        const unsigned size = std::countr_zero(function.bars[1].size >> 20);
        put(PCI_CFG_SPACE_SIZE, 4, PCI_EXT_CAP_ID_REBAR | 1 << 16);
        put(PCI_CFG_SPACE_SIZE + PCI_REBAR_CAP, 4, ((2U << size) - (1U << 8)) << 4);
        put(PCI_CFG_SPACE_SIZE + PCI_REBAR_CTRL, 4,
            2 | 1 << PCI_REBAR_CTRL_NBAR_SHIFT | size << PCI_REBAR_CTRL_BAR_SHIFT);
    }
    return space;
}

std::string resources(const PciFunction &function) {
    constexpr unsigned memory64 = 0x140204;
    constexpr unsigned prefetchable64 = 0x14220c;
    std::string text;
    for (size_t line = 0; line < (function.isBridge() ? 17 : 13); ++line) {
        const bool used = line % 2 == 0 && line / 2 < function.bars.size();
        const PciFunction::Bar bar = used ? function.bars[line / 2] : PciFunction::Bar{0, 1};
        text += fmt::format("{:#018x} {:#018x} {:#018x}\n", bar.start, bar.start + bar.size - 1,
                            !used  ? 0
                            : line ? prefetchable64
                                   : memory64);
    }
    return text;
}

/// Groups of 32 bits, the highest first.
std::string cpuMask(int cpus) {
    std::string mask = cpus % 32 ? fmt::format("{:x}", (1U << cpus % 32) - 1) : "";
    for (int group = 0; group < cpus / 32; ++group)
        mask += mask.empty() ? "ffffffff" : ",ffffffff";
    return mask;
}

PciFunction bridge(PciAddress address, std::uint16_t id, PciFunction::Port port, unsigned firstBus,
                   unsigned lastBus) {
    return {.address = address,
            .deviceId = id,
            .port = port,
            .firstBus = firstBus,
            .lastBus = lastBus,
            .driver = "pcieport"};
}

} // namespace

std::string PciAddress::name() const {
    return fmt::format("{:04x}:{:02x}:{:02x}.{}", domain, bus, device, function);
}

Files filesOf(const PciFunction &function) {
    constexpr std::array speeds{"", "2.5", "5.0", "8.0", "16.0", "32.0"};
    const std::string speed =
        function.generation ? fmt::format("{} GT/s PCIe\n", speeds.at(function.generation)) : "Unknown\n";
    const std::string lanes = fmt::format("{}\n", function.lanes);
    const std::string alias =
        fmt::format("pci:v{:08X}d{:08X}sv{:08X}sd{:08X}bc{:02X}sc{:02X}i00", intel, function.deviceId, intel,
                    subsystemId, function.classCode >> 16, function.classCode >> 8 & 0xff);
    Files files{
        {"vendor", fmt::format("{:#06x}\n", intel)},
        {"device", fmt::format("{:#06x}\n", function.deviceId)},
        {"subsystem_vendor", fmt::format("{:#06x}\n", intel)},
        {"subsystem_device", fmt::format("{:#06x}\n", subsystemId)},
        {"class", fmt::format("{:#08x}\n", function.classCode)},
        {"revision", fmt::format("{:#04x}\n", function.revision)},
        {"modalias", alias + "\n"},
        {"uevent",
         fmt::format("{}PCI_CLASS={:X}\nPCI_ID=8086:{:04X}\nPCI_SUBSYS_ID=8086:{:04X}\n"
                     "PCI_SLOT_NAME={}\nMODALIAS={}\n",
                     function.driver.empty() ? "" : "DRIVER=" + function.driver + "\n", function.classCode,
                     function.deviceId, subsystemId, function.address.name(), alias)},
        {"config", configurationSpace(function)},
        {"resource", resources(function)},
        {"current_link_speed", speed},
        {"max_link_speed", speed},
        {"current_link_width", lanes},
        // PCIE_LNK_WIDTH_UNKNOWN
        {"max_link_width", function.lanes ? lanes : "255\n"},
        {"enable", "1\n"},
        {"irq", "0\n"},
        {"numa_node", "-1\n"},
        {"local_cpulist", fmt::format("0-{}\n", get_nprocs_conf() - 1)},
        {"local_cpus", cpuMask(get_nprocs_conf()) + "\n"},
        {"power_state", "D0\n"},
        {"power/control", "auto\n"},
        {"power/runtime_status", "active\n"},
    };
    if (function.isBridge()) {
        files["secondary_bus_number"] = fmt::format("{}\n", function.firstBus);
        files["subordinate_bus_number"] = fmt::format("{}\n", function.lastBus);
    }
    return files;
}

std::vector<PciFunction> bridgesAbove(const Description &card) {
    using Port = PciFunction::Port;
    const unsigned domain = card.address.domain;
    const unsigned bus = card.address.bus;
    const unsigned last = bus + (card.managementFiles.empty() ? 0 : 1);
    std::vector<PciFunction> bridges;
    // Below bus 3 there is no room for the switch, as in a virtual machine that was given only the GPU.
    if (bus >= 3)
        bridges = {bridge({domain, bus - 3, 1}, 0x352a, Port::root, bus - 2, last),
                   bridge({domain, bus - 2, 0}, 0x4fa0, Port::upstream, bus - 1, last),
                   bridge({domain, bus - 1, 1}, 0x4fa4, Port::downstream, bus, bus)};
    else if (bus > 0)
        bridges = {bridge({domain, 0, bus + 0x1b}, 0x352a, Port::root, bus, bus)};
    for (PciFunction &each : bridges)
        if (each.port != Port::downstream || card.gpu.isPonteVecchio()) {
            each.generation = card.gpu.pcieGeneration;
            each.lanes = card.gpu.pcieLanes;
        }
    return bridges;
}

std::array<PciFunction, 2> managementFunctions(const Description &card) {
    const unsigned domain = card.address.domain;
    const unsigned bus = card.address.bus + 1;
    return {bridge({domain, bus - 2, 2}, 0x4fa4, PciFunction::Port::downstream, bus, bus),
            {.address = {domain, bus}, .deviceId = 0x09a7, .classCode = 0x088000}};
}

} // namespace nadir::emulator
