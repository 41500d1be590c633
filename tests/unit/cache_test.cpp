#include "compiler/cache.h"
#include "os_interface/files.h"
#include "support/temporary_folder.h"

namespace nadir::compiler {
namespace {

namespace fs = std::filesystem;

class DiskCache : public testing::Test {
protected:
    const TemporaryFolder folder;
    const Cache cache{folder.path(), 64 << 10};
    const Digest key = digestOf("key");
};

TEST_F(DiskCache, MissesAnEntryThatIsCutOrAltered) {
    cache.store(key, "machine code");
    const fs::path file = folder.entries().at(0);
    const std::string whole = os::readFile(file);
    for (size_t position = 0; position < whole.size(); ++position) {
        folder.write(file, whole.substr(0, position));
        EXPECT_EQ(cache.find(key), std::nullopt);
        std::string altered = whole;
        ++altered[position];
        folder.write(file, altered);
        EXPECT_EQ(cache.find(key), std::nullopt);
    }
    folder.write(file, whole);
    EXPECT_EQ(cache.find(key), "machine code");
}

TEST_F(DiskCache, MissesAnEntryUnderAnothersName) {
    cache.store(digestOf("other"), "other code");
    const fs::path other = folder.entries().at(0);
    const std::string entry = os::readFile(other);
    fs::remove(other);
    cache.store(key, "machine code");
    folder.write(folder.entries().at(0), entry);
    EXPECT_EQ(cache.find(key), std::nullopt);
}

TEST_F(DiskCache, DistrustsAFolderThatOthersCanWriteTo) {
    cache.store(key, "machine code");
    fs::permissions(folder.path(), fs::perms::others_write, fs::perm_options::add);
    EXPECT_EQ(cache.find(key), std::nullopt);
}

TEST_F(DiskCache, DistrustsAnEntryThatOthersCanWriteToOrThatLeadsElsewhere) {
    cache.store(key, "machine code");
    const fs::path entry = folder.entries().at(0);
    EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    fs::permissions(entry, fs::perms::group_write, fs::perm_options::add);
    EXPECT_EQ(cache.find(key), std::nullopt);
    cache.store(key, "machine code");
    fs::rename(entry, folder.path() / "elsewhere");
    fs::create_symlink("elsewhere", entry);
    EXPECT_EQ(cache.find(key), std::nullopt);
}

TEST_F(DiskCache, MakesItsFolderPrivate) {
    Cache(folder.path() / "new/", 1 << 20).store(key, "machine code");
    EXPECT_EQ(fs::status(folder.path() / "new").permissions(), fs::perms::owner_all);
}

TEST_F(DiskCache, DropsWhatWasUsedLongestAgoAndNothingOfTheUsers) {
    const auto age = [&] {
        for (const fs::path &file : folder.entries())
            fs::last_write_time(file, fs::last_write_time(file) - std::chrono::minutes(10));
    };
    const std::string name(32, 'a');
    const std::array others{folder.write("notes.txt", "mine"), folder.write(name + ".txt", "mine too")};
    const fs::path unfinished = folder.write(name + ".Ab12Cd", "the remains of a writer");
    cache.store(key, "in daily use");
    for (int number = 0; number < 40; ++number) {
        age();
        ASSERT_EQ(cache.find(key), "in daily use");
        cache.store(digestOf(std::to_string(number)), "machine code");
        ASSERT_LE(folder.entries().size(), 16 + others.size() + 1);
    }
    for (int number = 0; number < 40; ++number)
        EXPECT_EQ(cache.find(digestOf(std::to_string(number))).has_value(), number >= 27) << number;
    EXPECT_TRUE(exists(others[0]) && exists(others[1]) && !exists(unfinished));
    cache.store(digestOf("huge"), std::string(1 << 16, 'x'));
    EXPECT_EQ(cache.find(key), "in daily use");
}

} // namespace
} // namespace nadir::compiler
