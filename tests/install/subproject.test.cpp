#include <ergon/tests/install/outside.hpp>

namespace ergon::test {

namespace {

/// A compiler launcher that takes each of Ergon's objects from the build under test, if it is
/// there.
constexpr std::string_view reusing_launcher = R"sh(
  built=$1; shift
  for word; do [[ ${previous-} != -o ]] || object=$word; previous=$word; done
  twin=$built/${object#_deps/ergon-build/}
  [[ -z ${ERGON_COMPILE_AGAIN-} && -f $twin ]] && exec cp "$twin" "$object"
  exec "$@")sh";

} // namespace

// It clones, configures, generates and links. Compiling all of Ergon again takes minutes, so that
// is done only with ERGON_COMPILE_AGAIN=1.
TEST_CASE("FetchContent builds Ergon from a git URL, and leaves its parent's settings alone") {
  const Scratch folder;
  folder.write("parent/CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.25)
    project(Parent LANGUAGES CXX)
    enable_testing()
    include(FetchContent)
    FetchContent_Declare(Ergon GIT_REPOSITORY ${URL} GIT_TAG main)
    FetchContent_MakeAvailable(Ergon)
    add_executable(region ${ergon_SOURCE_DIR}/examples/region/region.cpp)
    target_link_libraries(region PRIVATE Ergon::ergon))");
  folder.write("launcher", reusing_launcher);
  shell(folder.path(), R"sh(
    git init -q -b main origin
    tar -C "$2" --exclude=./.git --exclude='./build*' --exclude=./.cache -c . | tar -C origin -xo
    git -C origin add -A
    git -C origin -c user.name=test -c user.email=test -c commit.gpgsign=false commit -qm Copy
    cmake -S parent -B built -G Ninja -DURL="file://$PWD/origin" \
      -DCMAKE_CXX_COMPILER_LAUNCHER="bash;$PWD/launcher;$3"
    ninja -C built -j "$(nproc)" region ergon)sh");
  CHECK(contains(shell(folder.path(), "built/region"), "generate: 20 calls"));
  const auto program = folder.path() / "built/_deps/ergon-build/ergon";
  check_main_job(program);
  CHECK_FALSE(contains(content_of(program), folder.path().string()));

  CHECK(
      contains(content_of(folder.path() / "built/CMakeCache.txt"), "\nCMAKE_BUILD_TYPE:STRING=\n"));
  const auto compile =
      shell(folder.path(), "ninja -C built -t commands region | grep 'region.cpp$'");
  for (const auto* flag : {" -W", " -O", " -f"})
    CHECK_MESSAGE(!contains(compile, flag), compile);
  CHECK(contains(shell(folder.path(), "ctest --test-dir built -N"), "Total Tests: 0"));
  shell(folder.path(), "cmake --install built --prefix prefix");
  CHECK_FALSE(exists(folder.path() / "prefix"));
}

} // namespace ergon::test
