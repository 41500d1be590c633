#include "cli/commands.h"
#include "cli/installation.h"
#include "cli/level_zero.h"
#include "cli/terminal.h"
#include "cli/top/formats.h"

#include <fmt/format.h>
#include <nadir/nadir.h>
#include <unistd.h>

#include <thread>

namespace nadir::cli {
namespace {

std::string dottedVersion(uint32_t version) {
    return text("{}.{}", ZE_MAJOR_VERSION(version), ZE_MINOR_VERSION(version));
}

void addGroupLimits(const Device &device, Json &facts) {
    ze_device_compute_properties_t compute{.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
    if (ZE(zeDeviceGetComputeProperties)(device.handle, &compute) != ZE_RESULT_SUCCESS)
        return;
    facts["max_group_items"] = compute.maxTotalGroupSize;
    facts["max_group_size"] = {compute.maxGroupSizeX, compute.maxGroupSizeY, compute.maxGroupSizeZ};
    facts["max_group_count"] = {compute.maxGroupCountX, compute.maxGroupCountY, compute.maxGroupCountZ};
    facts["sub_group_sizes"] = std::vector(
        compute.subGroupSizes,
        compute.subGroupSizes + std::min<uint32_t>(compute.numSubGroupSizes, ZE_SUBGROUPSIZE_COUNT));
    facts["local_memory_bytes"] = compute.maxSharedLocalMemory;
}

void addLanguage(const Device &device, Json &facts) {
    ze_device_module_properties_t module{.stype = ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
    if (ZE(zeDeviceGetModuleProperties)(device.handle, &module) != ZE_RESULT_SUCCESS)
        return;
    facts["spirv_version"] =
        module.spirvVersionSupported != 0 ? Json(dottedVersion(module.spirvVersionSupported)) : Json();
    facts["kernel_features"] = namesOfFlags(module.flags, {"fp16", "fp64", "int64 atomics", "dp4a"});
    facts["max_argument_bytes"] = module.maxArgumentsSize;
}

void addMemory(const Device &device, Json &facts) {
    facts["max_allocation_bytes"] = device.properties.maxMemAllocSize;
    Json &memories = facts["memories"] = Json::array();
    for (const auto &memory : listOf(ZE(zeDeviceGetMemoryProperties), device.handle,
                                     {.stype = ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES}))
        memories.push_back({{"name", memory.name}, {"size_bytes", memory.totalSize}});
    Json &caches = facts["cache_bytes"] = Json::array();
    for (const auto &cache : listOf(ZE(zeDeviceGetCacheProperties), device.handle,
                                    {.stype = ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES}))
        caches.push_back(cache.cacheSize);
}

Json factsOf(const Device &device) {
    const ze_device_properties_t &core = device.properties;
    Json facts{{"number", device.number},
               {"name", core.name},
               {"vendor_id", text("{:#06x}", core.vendorId)},
               {"device_id", text("{:#06x}", core.deviceId)},
               {"uuid", describeUuid(core.uuid.id)},
               {"flags", namesOfFlags(core.flags, {"integrated", "sub-device", "ECC", "on-demand paging"})},
               {"clock_mhz", core.coreClockRate},
               {"execution_units", core.numSlices * core.numSubslicesPerSlice * core.numEUsPerSubslice},
               {"threads_per_unit", core.numThreadsPerEU},
               {"simd_width", core.physicalEUSimdWidth}};
    if (ze_pci_ext_properties_t pci{.stype = ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
        ZE(zeDevicePciGetPropertiesExt)(device.handle, &pci) == ZE_RESULT_SUCCESS)
        facts["pci_address"] = describePciAddress(pci.address);
    addGroupLimits(device, facts);
    addLanguage(device, facts);
    addMemory(device, facts);
    Json &groups = facts["queue_groups"] = Json::array();
    for (const auto &group : listOf(ZE(zeDeviceGetCommandQueueGroupProperties), device.handle,
                                    {.stype = ZE_STRUCTURE_TYPE_COMMAND_QUEUE_GROUP_PROPERTIES}))
        groups.push_back(
            {{"queues", group.numQueues},
             {"for", namesOfFlags(group.flags, {"compute", "copy", "cooperative kernels", "metrics"})}});
    Json &parts = facts["sub_devices"] = Json::array();
    for (const Device &part : device.parts)
        parts.push_back(factsOf(part));
    return facts;
}

Json factsOf(const Driver &driver) {
    ze_api_version_t api{};
    ze_driver_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DRIVER_PROPERTIES};
    check(ZE(zeDriverGetApiVersion)(driver.handle, &api), driver.handle);
    check(ZE(zeDriverGetProperties)(driver.handle, &properties), driver.handle);
    const uint32_t version = properties.driverVersion;
    const std::string reported = text("{}.{}.{}", version >> 24, version >> 16 & 0xff, version & 0xffff);
    // Another vendor's driver lacks it.
    void *getVersion = nullptr;
    ZE(zeDriverGetExtensionFunctionAddress)(driver.handle, NADIR_DRIVER_GET_VERSION_NAME, &getVersion);
    Json facts{{"version", getVersion != nullptr ? reinterpret_cast<nadir_pfnDriverGetVersion_t>(getVersion)()
                                                 : reported},
               {"compatible_version", reported},
               {"api_version", dottedVersion(api)},
               {"uuid", describeUuid(properties.uuid.id)},
               {"extensions", Json::array()},
               {"devices", Json::array()}};
    for (const auto &extension : listOf(ZE(zeDriverGetExtensionProperties), driver.handle))
        facts["extensions"].push_back(
            {{"name", extension.name}, {"version", dottedVersion(extension.version)}});
    for (const Device &device : driver.devices)
        facts["devices"].push_back(factsOf(device));
    return facts;
}

/// The unit is the end of the key.
std::string inWords(std::string_view key, const Json &value) {
    if (value.is_structured()) {
        std::vector<std::string> words;
        for (const auto &[name, part] : value.items())
            words.push_back((name == "for" ? "for " : "") + inWords(value.is_array() ? key : name, part));
        const bool isTable = !value.empty() && value.front().is_object();
        return words.empty() ? "none"
                             : text("{}", fmt::join(words, value.is_object() ? " "
                                                           : isTable         ? "; "
                                                                             : ", "));
    }
    if (value.is_number())
        return key.ends_with("_bytes") ? describeBytes(value)
                                       : value.dump() + (key.ends_with("_mhz") ? " MHz" : "");
    return value.is_string() ? plain(value.get<std::string>()) : "none";
}

void printDevice(const Json &device, const std::string &indent) {
    std::cout << indent
              << styled(STDOUT_FILENO, Style::Bold,
                        text("Device {}: {}", inWords("", device["number"]), inWords("", device["name"])))
              << '\n';
    for (const auto &[key, value] : device.items()) {
        if (key == "number" || key == "name" || key == "sub_devices")
            continue;
        std::string label =
            key.ends_with("_bytes") || key.ends_with("_mhz") ? key.substr(0, key.rfind('_')) : key;
        std::ranges::replace(label, '_', ' ');
        std::cout << text("{}  {:<18}{}\n", indent, label, inWords(key, value));
    }
    for (const Json &part : device["sub_devices"])
        printDevice(part, indent + "  ");
}

void printDriver(const Json &driver) {
    std::cout << styled(STDOUT_FILENO, Style::Bold,
                        text("Driver {}, compatible with Intel's {}, Level Zero {}",
                             inWords("", driver["version"]), inWords("", driver["compatible_version"]),
                             inWords("", driver["api_version"])))
              << '\n';
    for (const Json &device : driver["devices"])
        printDevice(device, "  ");
    std::cout << "  " << styled(STDOUT_FILENO, Style::Bold, "Extensions") << '\n';
    for (const Json &extension : driver["extensions"])
        std::cout << "    " << inWords("", extension) << '\n';
}

void printInfo(const std::string &driverOption, bool asJson) {
    const std::string library = chooseDriver(driverOption);
    selectDriver(library);
    Json drivers = Json::array();
    for (const Driver &driver : findDrivers())
        drivers.push_back(factsOf(driver));
    std::vector<Card> cards = Card::findAll();
    std::this_thread::sleep_for(std::chrono::milliseconds(100)); // For the rates.
    const Sample sample = takeSample(cards);

    if (asJson) {
        std::cout << dump({{"library", library.empty() ? Json() : Json(library)},
                           {"drivers", drivers},
                           {"cards", toJson(sample)["cards"]}},
                          2)
                  << '\n';
        return;
    }
    if (!library.empty())
        std::cout << plain(library) << '\n';
    std::ranges::for_each(drivers, printDriver);
    std::cout << toSensorList(sample);
}

} // namespace

void addInfo(CLI::App &parser) {
    const auto driver = std::make_shared<std::string>();
    CLI::App &command =
        *parser.add_subcommand("info", "List the devices, their properties, extensions and sensors");
    const CLI::Option *json = command.add_flag("--json")->description("Print JSON");
    addDriverOption(command, *driver);
    command.footer("Examples:\n"
                   "  nadir info\n"
                   "  nadir info --json | jq -r '.drivers[].devices[].name'\n"
                   "  nadir info --driver system");
    command.callback([driver, json] { printInfo(*driver, json->count() != 0); });
}

} // namespace nadir::cli
