// The host's sub-devices, and the variables that say which of them an application sees.

#include "device_test.h"
#include "host_partitions.h"
#include "new_process.h"

#include <level_zero/zes_api.h>

#include <set>

namespace {

using zello::enumerate;

ze_device_properties_t propertiesOf(ze_device_handle_t device) {
    ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    CHECK(zeDeviceGetProperties(device, &properties));
    return properties;
}

ze_device_handle_t rootOf(ze_device_handle_t device) {
    ze_device_handle_t root = nullptr;
    CHECK(zeDeviceGetRootDevice(device, &root));
    return root;
}

zes_driver_handle_t sysmanDriver() {
    CHECK(zesInit(0));
    uint32_t count = 1;
    zes_driver_handle_t driver = nullptr;
    CHECK(zesDriverGet(&count, &driver));
    return driver;
}

/// Names a device after the top-level sub-device that Sysman puts it in, or "*" for the whole. Its
/// sub-devices follow in brackets, and "^" says that it has a root.
std::string draw(ze_device_handle_t device) {
    zes_device_handle_t whole = nullptr;
    ze_bool_t inPart = 0;
    uint32_t part = 0;
    const ze_device_properties_t properties = propertiesOf(device);
    CHECK(zesDriverGetDeviceByUuidExp(sysmanDriver(), std::bit_cast<zes_uuid_t>(properties.uuid), &whole,
                                      &inPart, &part));
    EXPECT_EQ(enumerate(zesDeviceEnumMemoryModules, device), enumerate(zesDeviceEnumMemoryModules, whole));
    EXPECT_EQ((properties.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE) != 0, rootOf(device) != nullptr);

    const auto parts = enumerate(zeDeviceGetSubDevices, device);
    std::string picture = inPart != 0 ? std::to_string(part) : "*";
    for (uint32_t i = 0; i < parts.size(); ++i) {
        EXPECT_EQ(propertiesOf(parts[i]).subdeviceId, i);
        EXPECT_EQ(rootOf(parts[i]), rootOf(device) != nullptr ? rootOf(device) : device);
        picture += (i == 0 ? "(" : " ") + draw(parts[i]);
    }
    return parts.empty() ? picture : picture + ")";
}

std::string drawAll() {
    std::string picture;
    for (auto *device : zello::Session().devices)
        picture += (picture.empty() ? "" : " ") + draw(device) + (rootOf(device) != nullptr ? "^" : "");
    return picture;
}

TEST(Hierarchy, ShowsWhatTheModeAndTheMaskLeave) {
    const std::vector<std::array<const char *, 4>> cases{
        {"1", "", "", "*"},
        {"1", "FLAT", "0.0", "*"},
        {"2x2", "", "", "*(0(0 0) 1(1 1))"},
        {" 2 X 1 x 2,", " Composite", "0, ", "*(0(0 0) 1(1 1))"},
        {"2x2x2", "", "0.1.0", "1(1 1)"},
        {"2x2", "", "0.1.1,0.0", "*(0(0 0) 1)"},
        {"4", "", "0.3, 0.1,0.3,", "*(1 3)"},
        {"4", "", "0.2", "2"},
        {"2x2", "flat,", "", "0 0 1 1"},
        {"2x2", "FLAT", "3 0", "0 1"},
        {"2x2", "COMBINED", "", "0^ 0^ 1^ 1^"},
        {"4", "COMBINED", "2", "2^"},
    };
    for (const auto &each : cases) {
        IN_NEW_PROCESS("^$", configure(each[0], each[1], each[2]); EXPECT_EQ(drawAll(), each[3]))
            << each[0] << ", " << each[1] << ", " << each[2];
    }
}

TEST(Hierarchy, NamesAWrongEntryAndLeavesSysmanWorking) {
    for (const std::string entry : {"abc", "0.", "-1", "99", "0.2", "123456789012345678901234567890"}) {
        IN_NEW_PROCESS(testing::HasSubstr('"' + entry + '"'), configure("2", "", entry.c_str());
                       EXPECT_EQ(zeInit(0), ZE_RESULT_ERROR_UNINITIALIZED);
                       EXPECT_EQ(enumerate(zesDeviceGet, sysmanDriver()).size(), 1));
    }
    IN_NEW_PROCESS("ZE_AFFINITY_MASK: there is no device \"7\"", configure("2", "flat", "7,1");
                   EXPECT_EQ(drawAll(), "1"));
    IN_NEW_PROCESS("ZE_FLAT_DEVICE_HIERARCHY: \"flet\"", configure("2", "flet", "");
                   EXPECT_EQ(zeInit(0), ZE_RESULT_ERROR_UNINITIALIZED));
}

void refuseTooManyCooperatingGroups() {
    zello::Session session;
    const auto module = session.createModule("basic");
    const auto kernel = zello::createKernel(module, "add", nullptr, 0);
    ze_group_count_t groups{1, 1, 1};
    CHECK(zeKernelSuggestMaxCooperativeGroupCount(kernel, &groups.groupCountX));
    auto list = session.createList(Group::Compute);
    CHECK(zeCommandListAppendLaunchCooperativeKernel(list, kernel, &groups, nullptr, 0, nullptr));
    CHECK(zeCommandListClose(list));
    session.device = zello::leavesOf(session.device).at(0);
    const auto queue = session.createQueue(Group::Compute, synchronous);
    if (groups.groupCountX > 1)
        EXPECT_REFUSED(zeCommandQueueExecuteCommandLists(queue, 1, list.address(), nullptr), INVALID_ARGUMENT,
                       "can cooperate");
}

TEST(Hierarchy, GivesAPartNoMoreCooperatingGroupsThanItRuns) {
    IN_NEW_PROCESS("", configure("2", "", ""); refuseTooManyCooperatingGroups());
}

void expectPartsToAddUp() {
    const zello::Session session;
    std::set<std::string> uuids;
    uint64_t bytes = 0;
    for (auto *leaf : zello::leavesOf(session.device)) {
        uuids.insert(testing::PrintToString(propertiesOf(leaf).uuid.id));
        bytes += enumerate(zeDeviceGetMemoryProperties, leaf).at(0).totalSize;
    }
    EXPECT_EQ(uuids.size(), 4);
    EXPECT_LT(enumerate(zeDeviceGetMemoryProperties, session.device).at(0).totalSize - bytes, 4);

    std::vector<int> owners;
    for (auto *module : enumerate(zesDeviceEnumMemoryModules, session.device)) {
        zes_mem_properties_t properties{};
        CHECK(zesMemoryGetProperties(module, &properties));
        owners.push_back(properties.onSubdevice != 0 ? static_cast<int>(properties.subdeviceId) : -1);
    }
    for (auto *engine : enumerate(zesDeviceEnumEngineGroups, session.device)) {
        zes_engine_properties_t properties{};
        CHECK(zesEngineGetProperties(engine, &properties));
        if (properties.type == ZES_ENGINE_GROUP_ALL)
            owners.push_back(properties.onSubdevice != 0 ? static_cast<int>(properties.subdeviceId) : -1);
    }
    EXPECT_THAT(owners, testing::ElementsAre(0, 1, -1, 0, 1));
}

TEST(Hierarchy, GivesEachPartItsOwnIdentityAndResources) {
    IN_NEW_PROCESS("", configure("2x2", "", ""); sysmanDriver(); expectPartsToAddUp());
}

void expectThreadsOnTheirOwnCpus() {
    zello::Session session;
    std::vector<zello::Owned<ze_command_list_handle_t>> lists;
    const auto pool = session.createEventPool(1);
    for (auto *leaf : zello::leavesOf(session.device)) {
        session.device = leaf;
        lists.push_back(session.createImmediateList(Group::Compute, synchronous));
        CHECK(zeCommandListAppendSignalEvent(lists.back(), zello::createEvent(pool, 0)));
    }
    std::vector<cpu_set_t> sets;
    for (const auto &task : std::filesystem::directory_iterator("/proc/self/task"))
        if (std::string name; std::ifstream(task.path() / "comm") >> name && name == "nadir-queue")
            sched_getaffinity(std::stoi(task.path().filename()), sizeof(cpu_set_t), &sets.emplace_back());
    ASSERT_EQ(sets.size(), 2);
    cpu_set_t all{};
    sched_getaffinity(0, sizeof all, &all);
    cpu_set_t joined{};
    CPU_OR(&joined, &sets[0], &sets[1]);
    EXPECT_TRUE(CPU_EQUAL(&joined, &all));
    EXPECT_EQ(CPU_COUNT(&sets[0]) + CPU_COUNT(&sets[1]), std::max(CPU_COUNT(&all), 2));
}

TEST(Hierarchy, RunsEachSubDeviceOnItsOwnCpus) {
    IN_NEW_PROCESS("", configure("2", "", ""); expectThreadsOnTheirOwnCpus());
}

} // namespace
