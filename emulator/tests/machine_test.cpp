// Runs under nadir-emulate, one process for each test. A suite's name says on which machine.
#include "emulator/control.h"
#include "os_interface/linux/descriptor.h"

#include <gmock/gmock.h>

#include <i915_drm.h>
#include <libudev.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <xe_drm.h>

#include <filesystem>
#include <fstream>

using namespace std::chrono_literals;
namespace control = nadir::emulator::control;
namespace fs = std::filesystem;
using nadir::os::Descriptor;
using testing::HasSubstr;

namespace {

const control::Card card; // NOLINT(bugprone-throwing-static-initialization): that would fail the test.

Descriptor openFile(const std::string &path, int flags = O_RDWR) {
    return Descriptor(open(path.c_str(), flags));
}
int errorOf(long result) {
    return result < 0 ? errno : 0;
}

std::string contents(const std::string &path) {
    std::ifstream file(path);
    return {std::istreambuf_iterator<char>(file), {}};
}

int store(const std::string &path, std::string_view text) {
    const Descriptor file = openFile(path, O_WRONLY);
    return file ? errorOf(write(file.get(), text.data(), text.size())) : errno;
}

std::string fdinfo(const Descriptor &node) {
    return contents("/proc/self/fdinfo/" + std::to_string(node.get()));
}

Descriptor openEvent(std::uint64_t config, int leader = -1) {
    perf_event_attr attributes{};
    attributes.type = std::stoul(contents(card.pmuFolder() + "/type"));
    attributes.config = config;
    attributes.read_format = PERF_FORMAT_GROUP;
    return Descriptor(static_cast<int>(syscall(SYS_perf_event_open, &attributes, -1, 0, leader, 0)));
}

std::vector<std::uint64_t> readGroup(const Descriptor &leader) {
    std::vector<std::uint64_t> values(8);
    values.resize(std::max<ssize_t>(read(leader.get(), values.data(), 64), 0) / 8);
    return values;
}

constexpr std::uint64_t xeActiveCompute = 2 | DRM_XE_ENGINE_CLASS_COMPUTE << 20;
constexpr std::uint64_t xeTotalCompute = 3 | DRM_XE_ENGINE_CLASS_COMPUTE << 20;

template <class T, T *(*release)(T *)>
std::shared_ptr<T> owned(T *object) {
    return {object, release};
}

TEST(B580, LinksResolveAndTheRestOfSysfsStays) {
    EXPECT_EQ(fs::canonical("/sys/dev/char/226:128/device"), card.pciFolder());
    EXPECT_EQ(fs::canonical("/dev/dri/by-path/pci-0000:13:00.0-render"), card.renderNode());
    EXPECT_TRUE(fs::is_character_file(card.renderNode()));
    EXPECT_EQ(contents("/sys/class/drm/../../devices/system/cpu/online"),
              contents("/sys/devices/system/cpu/online"));
    const std::vector<fs::path> devices(fs::directory_iterator("/sys/devices"), {});
    EXPECT_THAT(devices,
                testing::IsSupersetOf({fs::path("/sys/devices/system"), fs::path(card.pmuFolder())}));
}

TEST(B580, CountersFollowLoadAndWrap) {
    control::freezeClock();
    const std::string energy = card.hwmon("energy2_input");
    control::wrapCounter(energy, 90'000'000, 100'000'000);
    const Descriptor active = openEvent(xeActiveCompute);
    const Descriptor total = openEvent(xeTotalCompute, active.get());
    card.load({.busy = 0.5});
    control::advanceClock(1s);
    EXPECT_EQ(contents(energy), "50000000\n");
    EXPECT_THAT(readGroup(active), testing::ElementsAre(2, 9'600'000, testing::Ge(19'199'999)));
    EXPECT_EQ(contents(card.file("device/tile0/gt0/freq0/act_freq")), "2850\n");
    EXPECT_EQ(contents(card.file("device/tile0/gt1/freq0/act_freq")), "0\n");
}

TEST(B580, TelemetryWrapsAsItIsWide) {
    control::freezeClock();
    control::setWord("/sys/class/intel_pmt/telem1/telem", 48, UINT32_MAX);
    control::advanceClock(1s);
    std::uint32_t energy = 0;
    ASSERT_EQ(pread(openFile("/sys/class/intel_pmt/telem1/telem", O_RDONLY).get(), &energy, 4, 48), 4);
    EXPECT_NEAR(energy, 10 << 14, 2);
}

TEST(B580, WritesAreCheckedRoundedAndClamped) {
    const std::string maximum = card.file("device/tile0/gt0/freq0/max_freq");
    EXPECT_EQ(store(maximum, "2851"), EINVAL);
    EXPECT_EQ(store(maximum, "fast"), EINVAL);
    EXPECT_EQ(store(maximum, "2000\n"), 0);
    EXPECT_EQ(contents(maximum), "2000\n");
    EXPECT_EQ(store(card.file("device/tile0/gt0/freq0/rp0_freq"), "1"), EACCES);
    EXPECT_EQ(store(card.hwmon("power1_max"), "100070000"), 0);
    EXPECT_EQ(contents(card.hwmon("power1_max")), "100125000\n");
    EXPECT_EQ(store(card.hwmon("power1_max"), "900000000"), 0);
    EXPECT_EQ(contents(card.hwmon("power1_max")), "190000000\n");
    EXPECT_EQ(control::writeCount(), 5);
}

TEST(B580, AnUnprivilegedUserOnlyReads) {
    control::actAs(control::User::unprivileged);
    EXPECT_EQ(store(card.hwmon("power1_max"), "100000000"), EACCES);
    EXPECT_EQ(errorOf(openEvent(xeActiveCompute).get()), EACCES);
    EXPECT_EQ(errorOf(openFile("/sys/class/intel_pmt/telem1/telem", O_RDONLY).get()), EACCES);
    EXPECT_EQ(contents(card.file("device/config")).size(), 64);
    EXPECT_TRUE(openFile(card.renderNode()));
    control::refuse(card.renderNode());
    EXPECT_EQ(errorOf(openFile("/dev/dri/renderD128").get()), EACCES);
}

TEST(B580, SuspendCountsWhatWouldWakeTheCard) {
    {
        const Descriptor event = openEvent(xeActiveCompute);
        EXPECT_FALSE(card.suspend());
    }
    ASSERT_TRUE(card.suspend());
    EXPECT_EQ(contents(card.file("device/power/runtime_status")), "suspended\n");
    EXPECT_EQ(contents(card.hwmon("temp2_label")), "pkg\n");
    EXPECT_EQ(card.wakeUps(), 0);
    EXPECT_EQ(contents(card.hwmon("temp2_input")), "45000\n");
    EXPECT_EQ(card.wakeUpCauses(), card.hwmon("temp2_input") + "\n");
}

TEST(B580, BuffersAreMappedAndShowInFdinfo) {
    const Descriptor node = openFile(card.renderNode());
    drm_xe_gem_create buffer{.size = 1 << 20, .placement = 2, .cpu_caching = DRM_XE_GEM_CPU_CACHING_WB};
    EXPECT_EQ(errorOf(ioctl(node.get(), DRM_IOCTL_XE_GEM_CREATE, &buffer)), EINVAL);
    EXPECT_EQ(errorOf(ioctl(node.get(), DRM_IOCTL_XE_GEM_CREATE, nullptr)), EFAULT);
    buffer.cpu_caching = DRM_XE_GEM_CPU_CACHING_WC;
    ASSERT_EQ(ioctl(node.get(), DRM_IOCTL_XE_GEM_CREATE, &buffer), 0);
    drm_xe_gem_mmap_offset where{.handle = buffer.handle};
    ASSERT_EQ(ioctl(node.get(), DRM_IOCTL_XE_GEM_MMAP_OFFSET, &where), 0);
    void *memory =
        mmap(nullptr, buffer.size, PROT_READ, MAP_SHARED, node.get(), static_cast<off_t>(where.offset));
    ASSERT_NE(memory, MAP_FAILED);
    EXPECT_EQ(*static_cast<char *>(memory), 0);

    const Descriptor duplicate(dup(node.get()));
    EXPECT_EQ(fs::read_symlink("/proc/self/fd/" + std::to_string(duplicate.get())), card.renderNode());
    EXPECT_THAT(fdinfo(duplicate), HasSubstr("drm-client-id:\t1\n"));
    EXPECT_THAT(fdinfo(duplicate), HasSubstr("drm-total-vram0:\t1 MiB\n"));
    EXPECT_THAT(fdinfo(openFile(card.renderNode())), HasSubstr("drm-client-id:\t2\n"));
}

TEST(B580, UdevSeesUnplugWedgeAndPlug) {
    const auto context = owned<udev, udev_unref>(udev_new());
    const auto monitor =
        owned<udev_monitor, udev_monitor_unref>(udev_monitor_new_from_netlink(context.get(), "udev"));
    ASSERT_EQ(udev_monitor_filter_add_match_subsystem_devtype(monitor.get(), "drm", nullptr), 0);
    ASSERT_GE(udev_monitor_enable_receiving(monitor.get()), 0);
    const Descriptor node = openFile(card.renderNode());
    const Descriptor sensor = openFile(card.hwmon("temp2_input"), O_RDONLY);
    drm_version version{};
    card.wedge();
    EXPECT_EQ(errorOf(ioctl(node.get(), DRM_IOCTL_VERSION, &version)), ECANCELED);
    card.unplug();
    EXPECT_FALSE(fs::exists(card.renderNode()));
    card.plug();
    EXPECT_EQ(errorOf(ioctl(node.get(), DRM_IOCTL_VERSION, &version)), ENODEV);
    EXPECT_EQ(errorOf(read(sensor.get(), &version, 1)), ENODEV);
    EXPECT_EQ(ioctl(openFile(card.renderNode()).get(), DRM_IOCTL_VERSION, &version), 0);

    std::vector<std::string> events;
    for (pollfd ready{udev_monitor_get_fd(monitor.get()), POLLIN, 0}; poll(&ready, 1, 0) > 0;)
        if (udev_device *event = udev_monitor_receive_device(monitor.get())) {
            events.push_back(std::string(udev_device_get_action(event)) + " " +
                             udev_device_get_devnode(event));
            udev_device_unref(event);
        }
    EXPECT_THAT(events, testing::ElementsAre("change /dev/dri/card0", "remove /dev/dri/renderD128",
                                             "remove /dev/dri/card0", "add /dev/dri/renderD128",
                                             "add /dev/dri/card0"));
}

TEST(B580, VirtualFunctionsComeAndGo) {
    const std::string count = card.file("device/sriov_numvfs");
    EXPECT_EQ(store(count, "5"), ERANGE);
    EXPECT_EQ(store(count, "2"), 0);
    EXPECT_EQ(store(count, "3"), EBUSY);
    EXPECT_EQ(fs::canonical(card.file("device/virtfn1")).filename(), "0000:13:00.2");
    EXPECT_EQ(store(count, "0"), 0);
    EXPECT_FALSE(fs::exists("/sys/bus/pci/devices/0000:13:00.2"));
}

TEST(B580, FilesAreGarbledRemovedAndRenamed) {
    control::setFile(card.hwmon("energy1_input"), "no number\n");
    control::removeFile(card.hwmon("fan1_input"));
    control::renameFile(card.file("device/hwmon/hwmon2"), "hwmon9");
    EXPECT_EQ(contents("/sys/class/hwmon/hwmon9/energy1_input"), "no number\n");
    EXPECT_FALSE(fs::exists(card.hwmon("fan1_input")));
    EXPECT_THROW(card.load({.engine = "ccs7"}), std::runtime_error);
    card.setDeviceId(0xabcd);
    EXPECT_THAT(contents(card.file("device/uevent")), HasSubstr("PCI_ID=8086:ABCD\n"));
}

TEST(A380, FrequencyLimitsCannotCross) {
    EXPECT_EQ(store(card.file("gt/gt0/rps_max_freq_mhz"), "1000"), 0);
    EXPECT_EQ(contents(card.file("gt_max_freq_mhz")), "1000\n");
    EXPECT_EQ(store(card.file("gt_min_freq_mhz"), "1050"), EINVAL);
}

TEST(A380, AClientsLoadShowsAndEndsWithIt) {
    control::freezeClock();
    const Descriptor busy = openEvent(I915_PMU_ENGINE_BUSY(I915_ENGINE_CLASS_VIDEO, 1));
    {
        const Descriptor node = openFile(card.renderNode());
        card.load({.engine = "vcs1", .busy = 0.25, .client = node.get()});
        control::advanceClock(4s);
        EXPECT_THAT(fdinfo(node),
                    HasSubstr("drm-engine-video:\t1000000000 ns\ndrm-engine-capacity-video:\t2\n"));
    }
    control::advanceClock(4s);
    EXPECT_THAT(readGroup(busy), testing::ElementsAre(1, 1'000'000'000));
}

TEST(Max1550, UdevFindsBothCardsInAContainerWithOneNode) {
    control::Card(1).enterContainer();
    EXPECT_THAT(std::vector<fs::path>(fs::directory_iterator("/dev/dri"), {}),
                testing::ElementsAre("/dev/dri/renderD129"));
    const auto context = owned<udev, udev_unref>(udev_new());
    const auto search = owned<udev_enumerate, udev_enumerate_unref>(udev_enumerate_new(context.get()));
    udev_enumerate_add_match_subsystem(search.get(), "drm");
    udev_enumerate_add_match_sysname(search.get(), "renderD*");
    ASSERT_GE(udev_enumerate_scan_devices(search.get()), 0);
    std::vector<std::string> found;
    for (auto *entry = udev_enumerate_get_list_entry(search.get()); entry;
         entry = udev_list_entry_get_next(entry)) {
        const auto node = owned<udev_device, udev_device_unref>(
            udev_device_new_from_syspath(context.get(), udev_list_entry_get_name(entry)));
        udev_device *pci = udev_device_get_parent(node.get());
        found.push_back(std::string(udev_device_get_sysname(pci)) + " " + udev_device_get_driver(pci));
    }
    EXPECT_THAT(found, testing::ElementsAre("0000:13:00.0 xe", "0000:23:00.0 xe"));
}

TEST(Max1550, TheTimestampWrapsAt36Bits) {
    control::freezeClock();
    card.setTimestamp((std::uint64_t{1} << 36) - 9'200'000);
    control::advanceClock(1s);
    EXPECT_THAT(fdinfo(openFile(card.renderNode())),
                testing::ContainsRegex("drm-total-cycles-ccs:\t(9999999|1000000[01])\n"));
}

} // namespace
