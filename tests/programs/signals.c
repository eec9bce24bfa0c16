/* Uses signals as daemons do: children are reaped unseen, a timer keeps interrupting system
 * calls, and every other signal is blocked, which child processes inherit. */
#include "counter.h"
#include <signal.h>
#include <sys/time.h>

static void tick(int signal)
{
}

int main(void)
{
    sigset_t blocked;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGALRM);
    sigprocmask(SIG_SETMASK, &blocked, NULL);
    signal(SIGCHLD, SIG_IGN);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = tick}, NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);

    start_counting(1000);
    printf("%d launches\n", read_count());
}
