#include "base/settings.h"
#include "expect_error.h"
#include "os_interface/process.h"
#include "support/temporary_folder.h"

#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/statvfs.h>

#include <map>

namespace nadir {
namespace {

Settings read(std::map<std::string, std::string> environment) {
    return Settings::read([&](const char *name) { return environment[name]; });
}

TEST(Settings, IgnoreCaseSpacesSeparatorsAndRepeats) {
    for (const char *value : {"nvidia,host", " NVIDIA , Host,", "nvidia;host;nvidia\r\n", "nvidia host"})
        EXPECT_THAT(read({{"NADIR_BACKENDS", value}}).backends, testing::ElementsAre("nvidia", "host"))
            << value;
    EXPECT_EQ(read({{"NADIR_LOG", " Debug\n"}}).logLevel, LogLevel::Debug);
    EXPECT_EQ(read({{"NADIR_BUILD_TIMEOUT", " 30 "}}).buildTimeout.count(), 30);
}

TEST(Settings, TakeBlankForUnset) {
    const Settings settings = read({{"NADIR_BACKENDS", " , "}, {"NADIR_LOG", " "}, {"NADIR_CACHE_DIR", " "}});
    EXPECT_TRUE(settings.backends.empty());
    EXPECT_EQ(settings.logLevel, LogLevel::Warning);
    EXPECT_EQ(settings.cacheDirectory, "");
}

TEST(Settings, NameTheVariableAndTheValueThatAreWrong) {
    EXPECT_ERROR(read({{"NADIR_LOG", "loud"}}), UNINITIALIZED,
                 "NADIR_LOG: \"loud\" is not one of off, error");
    for (const std::string value : {"0", "-1", "1.5", "10s", "123456789012345678901234567890"})
        EXPECT_ERROR(read({{"NADIR_BUILD_TIMEOUT", value}}), UNINITIALIZED,
                     "NADIR_BUILD_TIMEOUT: \"" + value);
}

TEST(Settings, TuneUnlessToldOtherwise) {
    EXPECT_EQ(read({}).hostTuning, Tuning::On);
    EXPECT_EQ(read({{"NADIR_HOST_TUNING", " Off\n"}}).hostTuning, Tuning::Off);
    EXPECT_EQ(read({{"NADIR_HOST_TUNING", "EAGER"}}).hostTuning, Tuning::Eager);
    EXPECT_ERROR(read({{"NADIR_HOST_TUNING", "soon"}}), UNINITIALIZED, "eager");
}

TEST(Settings, TakeAnIpVersionOfThreeNumbers) {
    EXPECT_EQ(read({{"NADIR_IP_VERSION", " 12.55.8\n"}}).ipVersion, 0x030dc008U);
    for (const char *value : {"20.1", "20.1.0.0", "bmg", "20.256.0", "20.-1.0"})
        EXPECT_ERROR(read({{"NADIR_IP_VERSION", value}}), UNINITIALIZED, "such as 20.1.0");
}

TEST(Settings, TakeTheEscapeCodeInEitherBase) {
    for (const char *value : {"26", " 0x1a", "0X1A\r\n"})
        EXPECT_EQ(read({{"NADIR_KMD_ESCAPE_CODE", value}}).kmdEscapeCode, 26) << value;
    for (const char *value : {"1a", "-1", "0x", "0x100000000"})
        EXPECT_ERROR(read({{"NADIR_KMD_ESCAPE_CODE", value}}), UNINITIALIZED, "not a number of 32 bits");
}

TEST(Settings, TakeTheCachesSizeInAnyUnit) {
    for (const char *value : {"1.5G", " 1536 mb", "1.5 GiB\r\n", "1572864k", "1610612736 B"})
        EXPECT_EQ(read({{"NADIR_CACHE_SIZE", value}}).cacheBytes, 1536 << 20) << value;
    for (const char *value : {"500", "1,5G", "-1G", "G", "1.2.3M", "5 gigs", "1e3M"})
        EXPECT_ERROR(read({{"NADIR_CACHE_SIZE", value}}), UNINITIALIZED, "not a size with a unit");
}

TEST(Settings, AreIgnoredInASetUidProgram) {
    setenv("NADIR_CACHE_DIR", "/chosen", 1);
    if (getauxval(AT_SECURE) != 0) {
        std::cout << "[" << Settings::read(os::environmentVariable).cacheDirectory << "]";
        return;
    }
    EXPECT_EQ(Settings::read(os::environmentVariable).cacheDirectory, "/chosen");
    const TemporaryFolder folder;
    const std::filesystem::path copy = folder.path() / "program";
    std::filesystem::copy_file("/proc/self/exe", copy);
    constexpr gid_t nogroup = 65534;
    if (struct statvfs disk{}; statvfs(copy.c_str(), &disk) != 0 || (disk.f_flag & ST_NOSUID) != 0 ||
                               prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 0 ||
                               chown(copy.c_str(), -1, nogroup) != 0)
        GTEST_SKIP() << "this user cannot make such a program here";
    std::filesystem::permissions(copy, std::filesystem::perms::set_gid, std::filesystem::perm_options::add);
    EXPECT_THAT(
        os::runChild({copy, "--gtest_filter=*.AreIgnoredInASetUidProgram"}, "", os::never, 1 << 16).output,
        testing::HasSubstr("[]"));
}

TEST(Settings, PutTheCacheWhereXdgSays) {
    EXPECT_EQ(read({{"HOME", "/h"}}).cacheDirectory, "/h/.cache/nadir");
    EXPECT_EQ(read({{"HOME", "/h"}, {"XDG_CACHE_HOME", "relative"}}).cacheDirectory, "/h/.cache/nadir");
    EXPECT_EQ(read({{"HOME", "/h"}, {"XDG_CACHE_HOME", "/x"}}).cacheDirectory, "/x/nadir");
    EXPECT_EQ(read({{"XDG_CACHE_HOME", "/x"}, {"NADIR_CACHE_DIR", "/My Cache"}}).cacheDirectory, "/My Cache");
}

} // namespace
} // namespace nadir
