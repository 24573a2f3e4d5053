#pragma once

#include <ergon/actors/stages/supervised.hpp>
#include <ergon/bus/pc_report.hpp>
#include <ergon/bus/recipe.hpp>
#include <ergon/formulas/custom/row_formula.hpp>

#include <caf/actor_system.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/send.hpp>
#include <future>

// Puts CAF actors of your own on a monitor's bus. CAF's mailboxes have no bound, so an actor gets
// each message as a request, and the next waits in Ergon's bounded queue until it has answered.

namespace ergon {

/// A formula actor's answer to a Frame: for each output's name, a number for each row.
struct Values {
  std::map<std::string, std::vector<double>> by_name;
};

} // namespace ergon

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(ergon::Frame)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(ergon::PCReport)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(ergon::Summary)
CAF_ALLOW_UNSAFE_MESSAGE_TYPE(ergon::Values)

namespace ergon {

/// Returns the behaviour of a new actor.
using ActorBody = std::function<caf::behavior(caf::event_based_actor*)>;

namespace detail {

struct Answer {
  caf::error error;
  Values values;
};

/// Asks an actor once. It also watches for its death, since one that throws never answers.
class Courier : public caf::event_based_actor {
public:
  Courier(caf::actor_config& config, caf::actor asked, caf::message question, bool wants_values,
          std::shared_ptr<std::promise<Answer>> answer)
      : caf::event_based_actor{config}, asked_{std::move(asked)}, question_{std::move(question)},
        wants_values_{wants_values}, answer_{std::move(answer)} {}

  const char* name() const override { return "courier"; }

  caf::behavior make_behavior() override {
    monitor(asked_);
    set_down_handler([this](caf::down_msg& down) {
      finish({down.reason ? down.reason : caf::make_error(caf::sec::request_receiver_down)});
    });
    const auto failed = [this](caf::error& error) {
      if (error != caf::sec::request_receiver_down)
        finish({error});
    };
    auto response = request(asked_, caf::infinite, std::move(question_));
    if (wants_values_)
      response.then([this](Values& values) { finish({{}, std::move(values)}); }, failed);
    else
      response.then([this] { finish({}); }, failed);
    return {[](caf::unit_t) {}};
  }

private:
  void finish(Answer answer) {
    if (!answer_)
      return;
    demonitor(std::exchange(asked_, {}));
    std::exchange(answer_, {})->set_value(std::move(answer));
    quit();
  }

  caf::actor asked_;
  caf::message question_;
  bool wants_values_;
  std::shared_ptr<std::promise<Answer>> answer_;
};

inline Answer ask(const caf::actor& actor, caf::message question, bool wants_values = false) {
  auto answer = std::make_shared<std::promise<Answer>>();
  auto answered = answer->get_future();
  actor->home_system().spawn<Courier>(actor, std::move(question), wants_values, std::move(answer));
  return answered.get();
}

inline void throw_if(const caf::error& error, const caf::actor& actor) {
  if (!error)
    return;
  if (error == caf::sec::unexpected_message)
    throw Error{"its actor has no handler for the message"};
  if (error == caf::sec::unexpected_response)
    throw Error{"its actor's answer has the wrong type"};
  if (error == caf::sec::request_receiver_down)
    throw Error{"its actor has ended"};
  if (error.context().match_elements<std::string>())
    throw Error{error.context().get_as<std::string>(0)};
  throw Error{actor->home_system().render(error)};
}

/// Spawns an actor that ends when the last copy of the result does.
inline std::shared_ptr<const caf::actor> spawn_owned(caf::actor_system& system,
                                                     const ActorBody& body) {
  auto actor = system.spawn([body](caf::event_based_actor* self) {
    self->set_exception_handler([](std::exception_ptr& thrown) {
      try {
        std::rethrow_exception(thrown);
      } catch (...) {
        return caf::make_error(caf::sec::runtime_error, current_exception_text());
      }
    });
    return body(self);
  });
  return {new caf::actor{std::move(actor)}, [](const caf::actor* owned) {
            caf::anon_send_exit(*owned, caf::exit_reason::user_shutdown);
            delete owned;
          }};
}

class ActorFormula : public Formula {
public:
  explicit ActorFormula(std::shared_ptr<const caf::actor> actor) : actor_{std::move(actor)} {}

  void apply(Frame& frame, Diagnostics& /*diagnostics*/) override {
    const auto answer = ask(*actor_, caf::make_message(frame), true);
    throw_if(answer.error, *actor_);
    for (const auto& [name, numbers] : answer.values.by_name) {
      if (numbers.size() != frame.rows().size())
        throw Error{"its actor gave " + std::to_string(numbers.size()) + " numbers of '" + name +
                    "' for " + std::to_string(frame.rows().size()) + " rows"};
      std::ranges::transform(numbers, frame.put(make_column({Section::value, name})).begin(),
                             [](double number) { return Figure{number}; });
    }
  }

private:
  std::shared_ptr<const caf::actor> actor_;
};

class ActorReporter : public Reporter {
public:
  explicit ActorReporter(std::shared_ptr<const caf::actor> actor) : actor_{std::move(actor)} {}

  void report(const Frame& frame) override {
    throw_if(ask(*actor_, caf::make_message(frame)).error, *actor_);
  }

  void finish(const Summary& summary) override {
    const auto error = ask(*actor_, caf::make_message(summary)).error;
    if (error != caf::sec::unexpected_message)
      throw_if(error, *actor_);
  }

private:
  std::shared_ptr<const caf::actor> actor_;
};

} // namespace detail

/// A formula whose actor answers each Frame with Values. Each monitor spawns its own, and another
/// whenever one throws or quits.
[[nodiscard]] inline CustomFormula actor_formula(Declaration declaration, ActorBody body) {
  return {std::move(declaration), [body = std::move(body)](const Host& host) {
            return std::make_unique<detail::ActorFormula>(detail::spawn_owned(*host.actors, body));
          }};
}

/// A reporter, spawned in the same way, whose actor gets each finished Frame and, if it has a
/// handler for it, the Summary.
[[nodiscard]] inline CustomReporter actor_reporter(std::string name, ActorBody body) {
  return {std::move(name), [body = std::move(body)](caf::actor_system& system) {
            return std::make_unique<detail::ActorReporter>(detail::spawn_owned(system, body));
          }};
}

/// For Monitor::attach: sends the same to an actor that stays yours.
[[nodiscard]] inline Recipe<Reporter> frames_to(const caf::actor& actor) {
  return {"a subscriber", [shared = std::make_shared<const caf::actor>(actor)] {
            return std::make_unique<detail::ActorReporter>(shared);
          }};
}

/// For Monitor::on_counters: sends each PCReport to an actor that stays yours.
[[nodiscard]] inline std::function<void(const PCReport&)> counters_to(const caf::actor& actor) {
  return [actor](const PCReport& report) {
    detail::throw_if(detail::ask(actor, caf::make_message(report)).error, actor);
  };
}

} // namespace ergon
