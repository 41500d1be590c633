#include "compiler/cache.h"
#include "os_interface/files.h"
#include "support/temporary_folder.h"

namespace nadir::compiler {
namespace {

namespace fs = std::filesystem;

class DiskCache : public testing::Test {
protected:
    const TemporaryFolder folder;
    const Cache cache{folder.path()};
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

} // namespace
} // namespace nadir::compiler
