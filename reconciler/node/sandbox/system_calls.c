#include "node/sandbox/system_calls.h"

const char calls_allowed[] =
	/* Descriptors and their data */
	"read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek close "
	"close_range dup dup2 dup3 fcntl flock pipe pipe2 sendfile splice tee vmsplice "
	"copy_file_range readahead fadvise64 fallocate truncate ftruncate "
	"sync syncfs fsync fdatasync sync_file_range "
	"io_setup io_destroy io_submit io_cancel io_getevents io_pgetevents "
	/* Files and directories */
	"open openat openat2 creat access faccessat faccessat2 stat lstat fstat newfstatat statx "
	"statfs fstatfs getdents getdents64 getcwd chdir fchdir mkdir mkdirat rmdir mknod mknodat "
	"link linkat symlink symlinkat readlink readlinkat rename renameat renameat2 unlink "
	"unlinkat chmod fchmod fchmodat fchmodat2 chown lchown fchown fchownat umask "
	"utime utimes futimesat utimensat name_to_handle_at "
	"getxattr lgetxattr fgetxattr setxattr lsetxattr fsetxattr listxattr llistxattr flistxattr "
	"removexattr lremovexattr fremovexattr "
	"inotify_init inotify_init1 inotify_add_watch inotify_rm_watch "
	/* Waiting for events */
	"poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait "
	"epoll_pwait2 eventfd eventfd2 futex futex_waitv pause restart_syscall "
	/* Memory. It may be writable and executable at once, for JIT compilers. */
	"brk mmap munmap mremap mprotect madvise msync remap_file_pages memfd_create membarrier "
	"mlock mlock2 mlockall munlock munlockall userfaultfd pkey_alloc pkey_free pkey_mprotect "
	"mbind get_mempolicy set_mempolicy set_mempolicy_home_node migrate_pages move_pages "
	/* Processes and threads */
	"fork vfork execve execveat exit exit_group wait4 waitid getpid getppid gettid getpgid "
	"setpgid getpgrp getsid setsid prctl arch_prctl set_tid_address get_robust_list "
	"set_robust_list get_thread_area set_thread_area rseq uretprobe pidfd_open kcmp "
	"process_madvise process_vm_readv process_vm_writev "
	/* Scheduling and limits */
	"sched_yield sched_getaffinity sched_setaffinity sched_getattr sched_setattr "
	"sched_getparam sched_setparam sched_getscheduler sched_setscheduler "
	"sched_get_priority_max sched_get_priority_min sched_rr_get_interval getpriority "
	"setpriority ioprio_get ioprio_set getrlimit setrlimit prlimit64 getrusage times getcpu "
	/* Users. Only root of the stack's user namespace can change to another. */
	"getuid geteuid getresuid getgid getegid getresgid getgroups setuid setreuid setresuid "
	"setfsuid setgid setregid setresgid setfsgid setgroups capget capset "
	/* With these a program can only confine itself further. */
	"seccomp landlock_create_ruleset landlock_add_rule landlock_restrict_self "
	/* Signals */
	"kill tkill tgkill pidfd_send_signal rt_sigqueueinfo rt_tgsigqueueinfo rt_sigaction "
	"rt_sigprocmask rt_sigpending rt_sigsuspend rt_sigtimedwait rt_sigreturn sigaltstack "
	"signalfd signalfd4 "
	/* Clocks and timers */
	"time gettimeofday clock_gettime clock_getres nanosleep clock_nanosleep alarm getitimer "
	"setitimer timer_create timer_delete timer_gettime timer_settime timer_getoverrun "
	"timerfd_create timerfd_gettime timerfd_settime "
	/* Sockets */
	"socketpair bind listen accept accept4 connect shutdown getsockname getpeername getsockopt "
	"setsockopt sendto sendmsg sendmmsg recvfrom recvmsg recvmmsg "
	/* System V and POSIX IPC */
	"msgget msgctl msgsnd msgrcv semget semctl semop semtimedop shmget shmctl shmat shmdt "
	"mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify mq_getsetattr "
	/* About the machine */
	"uname sysinfo getrandom "
	/* The forms that the above have on 32-bit and other architectures */
	"_llseek _newselect mmap2 fcntl64 sendfile64 fadvise64_64 arm_fadvise64_64 truncate64 "
	"ftruncate64 sync_file_range2 stat64 lstat64 fstat64 fstatat64 statfs64 fstatfs64 chown32 "
	"lchown32 fchown32 getuid32 geteuid32 getresuid32 getgid32 getegid32 getresgid32 "
	"getgroups32 setuid32 setreuid32 setresuid32 setfsuid32 setgid32 setregid32 setresgid32 "
	"setfsgid32 setgroups32 ugetrlimit nice waitpid sigaction sigprocmask sigpending "
	"sigsuspend sigreturn send recv clock_gettime64 clock_getres_time64 clock_nanosleep_time64 "
	"timer_gettime64 timer_settime64 timerfd_gettime64 timerfd_settime64 utimensat_time64 "
	"futex_time64 ppoll_time64 pselect6_time64 io_pgetevents_time64 recvmmsg_time64 "
	"mq_timedsend_time64 mq_timedreceive_time64 semtimedop_time64 rt_sigtimedwait_time64 "
	"sched_rr_get_interval_time64 cacheflush set_tls swapcontext riscv_flush_icache "
	"riscv_hwprobe";

const char calls_for_debuggers[] = "ptrace";

const char calls_for_mounts[] =
	"mount umount2 fsopen fsconfig fsmount fspick open_tree move_mount mount_setattr "
	"pivot_root chroot sethostname setdomainname";

const char calls_refused[] =
	/* Entering namespaces */
	"setns "
	/* Running the machine */
	"reboot kexec_load kexec_file_load init_module finit_module delete_module swapon swapoff "
	"acct quotactl quotactl_fd syslog vhangup iopl ioperm settimeofday clock_settime adjtimex "
	"clock_adjtime fanotify_init fanotify_mark open_by_handle_at "
	/* The kernel's keys, which no namespace separates */
	"add_key request_key keyctl "
	/* io_uring, whose operations no filter sees: it could open a socket of any family */
	"io_uring_setup io_uring_enter io_uring_register "
	/* Large parts of the kernel that a service does without */
	"bpf perf_event_open modify_ldt memfd_secret mincore pidfd_getfd process_mrelease "
	/* Obsolete */
	"uselib ustat sysfs _sysctl create_module get_kernel_syms query_module lookup_dcookie "
	"getpmsg putpmsg afs_syscall tuxcall security vserver nfsservctl";
