// The client beside a helper that misbehaves: here a shell script.

#include "compiler/client.h"
#include "compiler/tools.h"
#include "expect_error.h"
#include "small_module.h"
#include "support/temporary_folder.h"

namespace nadir::compiler {
namespace {

class CompilerClient : public testing::Test {
protected:
    void install(const std::string &script) const {
        tools.write(translatorName, "");
        std::filesystem::permissions(tools.write(helperName, "#!/bin/sh\n" + script),
                                     std::filesystem::perms::owner_all);
    }

    void compile() const {
        Client(settings, tools.path())
            .compile("baseline", {.parts = {{.spirv = {std::string(SmallModule().bytes())}}}});
    }

    const TemporaryFolder tools;
    Settings settings;
};

TEST_F(CompilerClient, SaysWhichProgramIsMissing) {
    EXPECT_ERROR(compile(), MODULE_BUILD_FAILURE, "the compiler is not installed");
}

TEST_F(CompilerClient, TakesNoReplyThatIsCutShort) {
    install("printf 'half of a reply, and no checksum'; kill -KILL $$");
    EXPECT_ERROR(compile(), MODULE_BUILD_FAILURE, "ended without a result");
}

TEST_F(CompilerClient, KeepsEscapeCodesOutOfTheLog) {
    install(R"(printf 'bad\033[2Jname' >&2)");
    EXPECT_ERROR(compile(), MODULE_BUILD_FAILURE, "bad?[2Jname");
}

TEST_F(CompilerClient, StopsAHelperThatHangs) {
    install("/bin/sleep 1000");
    settings.buildTimeout = {};
    EXPECT_ERROR(compile(), MODULE_BUILD_FAILURE, "NADIR_BUILD_TIMEOUT");
}

} // namespace
} // namespace nadir::compiler
