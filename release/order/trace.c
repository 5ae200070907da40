// Notes which of a program's functions run, on Linux x86-64. `linker.py` loads it with LD_PRELOAD.
//
// The file TRACE_STARTS has the address of each function, as 64 bits, counted from the program's start.
// Each gets a breakpoint, which removes itself at the first call and adds its address to TRACE_REACHED.

#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): it is how glibc is asked for its extensions.
#include <err.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

static const uint8_t BREAKPOINT = 0xcc;

static uintptr_t program;
// The byte that each breakpoint has replaced, by its address.
static uint8_t *replaced;
static int reached;

static void on_breakpoint(int signal, siginfo_t *details, void *context) {
    (void)signal;
    (void)details;
    greg_t *next_instruction = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    *next_instruction -= 1;
    uint64_t address = *next_instruction - program;
    *(uint8_t *)(program + address) = replaced[address];
    if (write(reached, &address, sizeof address) != sizeof address) {
        abort();
    }
}

// The first object that is loaded is the program itself.
static int make_code_writable(struct dl_phdr_info *object, size_t size, void *unused) {
    (void)size;
    (void)unused;
    program = object->dlpi_addr;
    for (int at = 0; at < object->dlpi_phnum; at++) {
        const Elf64_Phdr *segment = &object->dlpi_phdr[at];
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X)) {
            uintptr_t start = segment->p_vaddr - segment->p_vaddr % getpagesize();
            uintptr_t end = segment->p_vaddr + segment->p_memsz;
            replaced = calloc(end, 1);
            if (!replaced || mprotect((void *)(program + start), end - start, PROT_READ | PROT_WRITE | PROT_EXEC)) {
                err(1, "cannot set breakpoints");
            }
            break;
        }
    }
    return 1;
}

__attribute__((constructor)) static void set_breakpoints(void) {
    const char *starts_path = getenv("TRACE_STARTS");
    const char *reached_path = getenv("TRACE_REACHED");
    if (!starts_path || !reached_path) {
        errx(1, "TRACE_STARTS and TRACE_REACHED must be set");
    }
    FILE *starts = fopen(starts_path, "rb");
    reached = open(reached_path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (!starts || reached < 0) {
        err(1, "cannot open the files of the trace");
    }
    // A child process may be another program.
    unsetenv("LD_PRELOAD");
    dl_iterate_phdr(make_code_writable, NULL);

    struct sigaction action = {.sa_sigaction = on_breakpoint, .sa_flags = SA_SIGINFO};
    // The program's own handlers have breakpoints too, and one that is met within this handler is fatal.
    sigfillset(&action.sa_mask);
    sigaction(SIGTRAP, &action, NULL);
    uint64_t address;
    while (fread(&address, sizeof address, 1, starts) == 1) {
        uint8_t *code = (uint8_t *)(program + address);
        replaced[address] = *code;
        *code = BREAKPOINT;
    }
    fclose(starts);
}
