#include "base/settings.h"
#include "expect_error.h"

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

TEST(Settings, TakeTheEscapeCodeInEitherBase) {
    for (const char *value : {"26", " 0x1a", "0X1A\r\n"})
        EXPECT_EQ(read({{"NADIR_KMD_ESCAPE_CODE", value}}).kmdEscapeCode, 26) << value;
    for (const char *value : {"1a", "-1", "0x", "0x100000000"})
        EXPECT_ERROR(read({{"NADIR_KMD_ESCAPE_CODE", value}}), UNINITIALIZED, "not a number of 32 bits");
}

TEST(Settings, PutTheCacheWhereXdgSays) {
    EXPECT_EQ(read({{"HOME", "/h"}}).cacheDirectory, "/h/.cache/nadir");
    EXPECT_EQ(read({{"HOME", "/h"}, {"XDG_CACHE_HOME", "relative"}}).cacheDirectory, "/h/.cache/nadir");
    EXPECT_EQ(read({{"HOME", "/h"}, {"XDG_CACHE_HOME", "/x"}}).cacheDirectory, "/x/nadir");
    EXPECT_EQ(read({{"XDG_CACHE_HOME", "/x"}, {"NADIR_CACHE_DIR", "/My Cache"}}).cacheDirectory, "/My Cache");
}

} // namespace
} // namespace nadir
