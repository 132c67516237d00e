// Usage: confine RULES COMMAND...  Runs the command under a seccomp filter, which it inherits. RULES has
// letters:
//   k  kill for a call that systemd's @system-service or a container's usual filter leaves out
//   e  fail those calls with EPERM
//   i  fail every ioctl, as a kernel before 6.7 does on the files of /proc
//   p  fail reads at the far offsets that only pagemap has
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

// The calls of every processor that are left out, up to the last one that both filters know.
static const unsigned left_out[] = {
    SYS_acct,
    SYS_add_key,
    SYS_adjtimex,
    SYS_bpf,
    SYS_chroot,
    SYS_clock_adjtime,
    SYS_clock_settime,
    SYS_delete_module,
    SYS_fanotify_init,
    SYS_fanotify_mark,
    SYS_finit_module,
    SYS_fsconfig,
    SYS_fsmount,
    SYS_fsopen,
    SYS_fspick,
    SYS_get_mempolicy,
    SYS_init_module,
    SYS_io_pgetevents,
    SYS_io_uring_enter,
    SYS_io_uring_register,
    SYS_io_uring_setup,
    SYS_kcmp,
    SYS_kexec_file_load,
    SYS_kexec_load,
    SYS_keyctl,
    SYS_mbind,
    SYS_migrate_pages,
    SYS_mincore,
    SYS_mount,
    SYS_move_mount,
    SYS_move_pages,
    SYS_open_by_handle_at,
    SYS_open_tree,
    SYS_perf_event_open,
    SYS_pidfd_getfd,
    SYS_pivot_root,
    SYS_pkey_alloc,
    SYS_pkey_free,
    SYS_pkey_mprotect,
    SYS_process_madvise,
    SYS_ptrace,
    SYS_quotactl,
    SYS_reboot,
    SYS_request_key,
    SYS_seccomp,
    SYS_set_mempolicy,
    SYS_setdomainname,
    SYS_sethostname,
    SYS_setns,
    SYS_settimeofday,
    SYS_swapoff,
    SYS_swapon,
    SYS_syslog,
    SYS_umount2,
    SYS_unshare,
    SYS_userfaultfd,
    SYS_vhangup,
    SYS_vmsplice,
};
enum { LAST_ALLOWED = SYS_epoll_pwait2 };

static struct sock_filter code[256];
static unsigned short length;

static void load(unsigned offset)
{
    code[length++] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset);
}

static void return_if(unsigned short test, unsigned value, unsigned action)
{
    code[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, 1);
    code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, action);
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    unsigned refusal = strchr(argv[1], 'k') ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | EPERM;
    load(offsetof(struct seccomp_data, nr));
    if (strpbrk(argv[1], "ke")) {
        for (size_t i = 0; i < sizeof left_out / sizeof *left_out; i++)
            return_if(BPF_JEQ, left_out[i], refusal);
        // Docker's answer, on which glibc falls back to clone.
        return_if(BPF_JEQ, SYS_clone3, SECCOMP_RET_ERRNO | ENOSYS);
        return_if(BPF_JGT, LAST_ALLOWED, refusal);
    }
    if (strchr(argv[1], 'i'))
        return_if(BPF_JEQ, SYS_ioctl, SECCOMP_RET_ERRNO | ENOTTY);
    if (strchr(argv[1], 'p')) {
        code[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pread64, 0, 3);
        load(offsetof(struct seccomp_data, args[3]) + 4);
        return_if(BPF_JGT, 0, SECCOMP_RET_ERRNO | EACCES);
    }
    code[length++] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct sock_fprog filter = {length, code};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        return 126;
    execvp(argv[2], argv + 2);
    return 127;
}
