#include <ergon/tests/support/browser.hpp>

#include <ergon/bus/error.hpp>

#include <fcntl.h>
#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/socket.h>

namespace ergon::test {

using nlohmann::json;

namespace {

constexpr auto next_frame =
    "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))";

} // namespace

Browser::Browser() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw Error{with_errno("socketpair", errno)};
  socket_ = Descriptor{ends[0]};
  const Descriptor theirs{ends[1]};
  const timeval patience{.tv_sec = 60};
  ::setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
  Words command{"env",
                "HOME=" + profile_.path().native(),
                "TMPDIR=" + profile_.path().native(),
                "chromium",
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                "--remote-debugging-pipe",
                "--user-data-dir=" + profile_.path().native(),
                "about:blank"};
  if (::geteuid() == 0)
    command.emplace_back("--no-sandbox");
  chromium_.emplace(command, User::current, [&] {
    // It reads commands from 3, and answers on 4.
    const int above = ::fcntl(theirs.number(), F_DUPFD_CLOEXEC, 5);
    ::dup2(above, 3);
    ::dup2(above, 4);
  });
  const json tab = call("Target.createTarget", {{"url", "about:blank"}}).at("targetId");
  session_ = call("Target.attachToTarget", {{"targetId", tab}, {"flatten", true}}).at("sessionId");
  for (const auto* method : {"Page.enable", "Runtime.enable", "Log.enable", "Network.enable"})
    call(method, json::object());
  look({});
}

Browser::~Browser() {
  // It ends when its pipe does, and only then stops writing to its profile.
  socket_ = {};
  chromium_->finish();
}

json Browser::receive() {
  for (std::array<char, 65536> bytes{}; received_.find('\0') == std::string::npos;) {
    const auto size = ::recv(socket_.number(), bytes.data(), bytes.size(), 0);
    if (size <= 0)
      throw Error{"Chromium does not answer: " + chromium_->err()};
    received_.append(bytes.data(), static_cast<std::size_t>(size));
  }
  auto message = json::parse(received_.c_str());
  received_.erase(0, received_.find('\0') + 1);
  return message;
}

json Browser::call(const std::string& method, const json& parameters) {
  json request{{"id", ++calls_}, {"method", method}, {"params", parameters}};
  if (!session_.empty())
    request["sessionId"] = session_;
  const auto text = request.dump();
  ::send(socket_.number(), text.c_str(), text.size() + 1, MSG_NOSIGNAL);
  for (;;) {
    const auto message = receive();
    if (message.contains("error"))
      throw Error{method + ": " + message.dump()};
    if (message.value("id", 0) == calls_)
      return message.at("result");
    const auto event = message.value("method", "");
    if (event == "Runtime.exceptionThrown" || event == "Runtime.consoleAPICalled" ||
        event == "Log.entryAdded" || event == "Page.javascriptDialogOpening" ||
        (event == "Network.requestWillBeSent" && message["params"]["request"]["url"] != page_url_))
      complaints_ += message.dump() + '\n';
  }
}

double Browser::open(const std::filesystem::path& page) {
  page_url_ = "file://" + page.native();
  evaluate("document.body.className = ''");
  call("Page.navigate", {{"url", page_url_}});
  const auto drawn = [this] {
    return evaluate("document.querySelector('.drawn') !== null") == "true";
  };
  if (!eventually([&] { return drawn() || !complaints_.empty(); }) || !drawn())
    throw Error{"the page was not drawn: " + complaints()};
  return std::stod(evaluate(next_frame)) / 1000;
}

void Browser::look(Look look) {
  call("Emulation.setDeviceMetricsOverride",
       {{"width", look.width}, {"height", 900}, {"deviceScaleFactor", 1}, {"mobile", false}});
  const json scheme{{"name", "prefers-color-scheme"}, {"value", look.dark ? "dark" : "light"}};
  call("Emulation.setEmulatedMedia", {{"features", json::array({scheme})}});
}

std::string Browser::evaluate(const std::string& expression) {
  const auto answer =
      call("Runtime.evaluate",
           {{"expression", expression}, {"returnByValue", true}, {"awaitPromise", true}});
  if (answer.contains("exceptionDetails"))
    throw Error{expression + ": " + answer.dump()};
  const auto value = answer["result"].value("value", json{});
  return value.is_string() ? value.get<std::string>() : value.dump();
}

std::string Browser::text(const std::string& elements) {
  return evaluate(
      fmt::format("[...document.querySelectorAll({})].map(e => e.innerText).join('\\n')",
                  json(elements).dump()));
}

std::string Browser::await(const std::string& elements, std::string_view part) {
  std::string seen;
  if (!eventually([&] { return (seen = text(elements)).find(part) != std::string::npos; }))
    throw Error{fmt::format("never saw '{}' in {}: {}\n{}", part, elements, seen, complaints())};
  return seen;
}

json Browser::place_of(const Spot& spot) {
  const auto element = fmt::format("document.querySelector({})", json(spot.element).dump());
  evaluate(element + ".scrollIntoView({block: 'center'})");
  evaluate(next_frame);
  evaluate(next_frame);
  return json::parse(evaluate(fmt::format(
      "(box => ({{x: box.left + box.width * {}, y: box.top + {}}}))({}.getBoundingClientRect())",
      spot.across, spot.down, element)));
}

void Browser::mouse(const std::string& type, json place, int buttons, Held held) {
  place.update({{"type", type},
                {"button", buttons != 0 || type == "mouseReleased" ? "left" : "none"},
                {"buttons", buttons},
                {"clickCount", 1},
                {"modifiers", static_cast<int>(held)}});
  call("Input.dispatchMouseEvent", place);
}

void Browser::point_at(const Spot& spot) {
  mouse("mouseMoved", place_of(spot), 0, Held::nothing);
}

void Browser::click(const Spot& spot) {
  drag(spot, spot.across);
}

void Browser::drag(const Spot& from, double to_across, Held held) {
  const auto start = place_of(from);
  const auto end =
      to_across == from.across ? start : place_of({from.element, to_across, from.down});
  mouse("mouseMoved", start, 0, held);
  mouse("mousePressed", start, 1, held);
  mouse("mouseMoved", end, 1, held);
  mouse("mouseReleased", end, 0, held);
}

void Browser::turn_wheel(const Spot& spot, int pixels, Held held) {
  auto place = place_of(spot);
  place.update({{"deltaX", 0}, {"deltaY", pixels}});
  mouse("mouseWheel", place, 0, held);
}

void Browser::press(const std::string& key) {
  constexpr int escape_code = 27;
  const bool letter = key.size() == 1;
  for (const auto* type : {"keyDown", "keyUp"})
    call("Input.dispatchKeyEvent", {{"type", type},
                                    {"key", key},
                                    {"text", letter ? key : ""},
                                    {"windowsVirtualKeyCode", letter ? 0 : escape_code}});
}

void Browser::type(std::string_view letters) {
  for (const char letter : letters)
    press({letter});
}

std::string Browser::complaints() {
  evaluate("0");
  return std::exchange(complaints_, {});
}

} // namespace ergon::test
