#include "tracer/supervisor/inbox.hpp"

#include <algorithm>

#include "fnbounds/base/file.hpp"
#include "tracer/arguments/messages.hpp"
#include "tracer/supervisor/signal_queue.hpp"

namespace hpcsample::tracer {

bool Inbox::Mail::asks_to_end() const {
  const auto is_hurry = [](const Order& one) { return std::holds_alternative<order::Hurry>(one); };
  return std::any_of(orders.begin(), orders.end(), is_hurry) ||
         std::any_of(signals.begin(), signals.end(), tracer::asks_to_end);
}

void Inbox::watch_signals() {
  catch_signals({SIGINT, SIGTERM, SIGQUIT, SIGXCPU, SIGTSTP, SIGABRT}, [this](int signal) {
    if (signal == SIGABRT) std::abort();
    deliver(signal);
  });
}

Inbox::Inbox(SamplerChannels::Lower& stand_in) : stand_in_(&stand_in) {
  // SIGXCPU stays blocked: a soft limit is for the command, and the sampler can go on.
  catch_signals({SIGINT, SIGTERM, SIGQUIT, SIGABRT},
                [this](int signal) { stand_in_->send(report::Signalled{signal}); });
  stand_in.listen(loop_, [this](const Order& order) {
    mail_.orders.push_back(order);
    loop_.stop();
  });
}

Inbox::~Inbox() {
  if (stand_in_ != nullptr) stand_in_->stop_listening();
  tell_notes();
}

void Inbox::catch_signals(std::vector<int> signals, std::function<void(int)> handler) {
  if (asks_to_end(SIGHUP)) signals.push_back(SIGHUP);
  sigemptyset(&caught_);
  for (const int signal : signals) sigaddset(&caught_, signal);
  signals_.emplace(loop_, signals, std::move(handler));
}

void Inbox::deliver(int signal) {
  mail_.signals.push_back(signal);
  loop_.stop();
}

void Inbox::watch_input() {
  input_ = std::make_unique<DescriptorWatch>(loop_, STDIN_FILENO);
  await_input();
}

void Inbox::await_input() {
  input_->when_readable([this] {
    char byte = 0;
    const ssize_t count = read(STDIN_FILENO, &byte, 1);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return deliver(SIGTERM);
    await_input();
  });
}

Inbox::Mail Inbox::wait_until(Clock::time_point time) {
  // Only here, so that no thread inherits them unblocked.
  pthread_sigmask(SIG_UNBLOCK, &caught_, nullptr);
  loop_.run(time);
  pthread_sigmask(SIG_BLOCK, &caught_, nullptr);
  tell_notes();
  return std::exchange(mail_, {});
}

void Inbox::tell_notes() {
  std::vector<std::string> notes;
  {
    const std::lock_guard lock(mutex_);
    notes.swap(notes_);
  }
  if (!notes.empty()) show_status("");
  for (const std::string& note : notes) cli::say(note);
}

void Inbox::show_status(const std::string& line) {
  if (std::exchange(status_shown_, !line.empty()) || !line.empty()) {
    write_all(STDERR_FILENO, "\r" + line + "\x1b[K");
  }
}

void Inbox::post_note(const std::string& note) {
  {
    const std::lock_guard lock(mutex_);
    notes_.push_back(note);
  }
  loop_.stop();
}

}  // namespace hpcsample::tracer
