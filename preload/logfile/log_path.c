/* The log's name. */
#include "preload/logfile/log_path.h"

#include "preload/format/layout.h"
#include "preload/sys/kernel.h"
#include "preload/sys/settings.h"
#include "preload/sys/text.h"

#include <errno.h>
#include <sys/stat.h>

enum { MAX_NAME_BYTES = 64, MAX_NAME_TRIES = 10000 };

static char path[PATH_MAX];
static struct stat identity;

static void add_user_folder(Text *text, uint32_t uid)
{
    text_add(text, "/uid-");
    text_add_number(text, uid, 10, 1);
    text_add(text, ".");
    text_add_number(text, settings.run_id, 16, 16);
    text_add(text, LOG_FOLDER_SUFFIX);
}

/* Keeps to characters that need no quoting, and never starts a name with a dot or a dash. */
static void add_name(Text *text, const char *name)
{
    size_t length = 0;
    for (; name[length] && length < MAX_NAME_BYTES; length++) {
        char character = name[length];
        bool is_letter = (character | 0x20) >= 'a' && (character | 0x20) <= 'z';
        bool is_mark = length && (character == '.' || character == '-' || character == '+');
        text_add_bytes(text,
                       is_letter || is_mark || (character >= '0' && character <= '9') ? &character : "_", 1);
    }
    text_add(text, length ? "." : "program.");
}

static int create_in(const char *directory, const char *program_name)
{
    uint32_t pid = kernel_pid();
    for (unsigned tries = 1; tries <= MAX_NAME_TRIES; tries++) {
        Text text = text_over(path, sizeof path);
        text_add(&text, directory);
        text_add(&text, text.length > 1 ? "/" : "");
        add_name(&text, program_name);
        text_add_number(&text, pid, 10, 1);
        if (tries > 1) {
            text_add(&text, ".");
            text_add_number(&text, tries < 10 ? tries : settings.run_id % 1000000000 + tries, 10, 1);
        }
        text_add(&text, LOG_SUFFIX);
        /* O_EXCL also refuses a symbolic link, even one that leads nowhere. */
        int fd = text.is_cut ? -ENAMETOOLONG : kernel_open_high(path, O_RDWR | O_CREAT | O_EXCL);
        if (fd != -EEXIST)
            return fd;
    }
    return -EEXIST;
}

static void make_directories(void)
{
    char partial[PATH_MAX];
    for (size_t length = 0; settings.directory[length]; length++) {
        partial[length] = settings.directory[length];
        partial[length + 1] = '\0';
        if (settings.directory[length + 1] == '/' || !settings.directory[length + 1])
            KERNEL(SYS_mkdirat, AT_FDCWD, partial, 0777);
    }
}

int log_path_create(const char *program_name)
{
    int fd = create_in(settings.directory, program_name);
    if (fd == -ENOENT) {
        make_directories();
        fd = create_in(settings.directory, program_name);
    }
    if (fd == -EACCES) {
        char folder[PATH_MAX];
        Text text = text_over(folder, sizeof folder);
        text_add(&text, settings.directory);
        add_user_folder(&text, (uint32_t)KERNEL(SYS_geteuid));
        fd = create_in(folder, program_name);
        fd = fd < 0 ? -EACCES : fd;
    }
    /* The umask may have taken away even the owner's rights. */
    if (fd >= 0 && KERNEL(SYS_fstat, fd, &identity) == 0 && (identity.st_mode & 0600) != 0600)
        KERNEL(SYS_fchmod, fd, 0600);
    return fd;
}

int log_path_reopen(void)
{
    int fd = kernel_open_high(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK);
    struct stat status = {0};
    if (fd < 0 || (KERNEL(SYS_fstat, fd, &status) == 0 && status.st_dev == identity.st_dev &&
                   status.st_ino == identity.st_ino))
        return fd;
    KERNEL(SYS_close, fd);
    return -ENOENT;
}

void log_path_remove(void)
{
    KERNEL(SYS_unlinkat, AT_FDCWD, path, 0);
}

const char *log_path(void)
{
    return path;
}

void log_path_prepare_for_user(uint32_t uid)
{
    char folder[PATH_MAX];
    Text text = text_over(folder, sizeof folder);
    text_add(&text, settings.directory);
    add_user_folder(&text, uid);
    if (text.is_cut || KERNEL(SYS_mkdirat, AT_FDCWD, folder, 0700) != 0)
        return;
    /* Give away only the empty folder that we have just made, whatever has happened to its name since. */
    int fd = kernel_open(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    struct stat status = {0};
    if (fd < 0)
        return;
    if (KERNEL(SYS_fstat, fd, &status) == 0 && status.st_uid == 0 && (status.st_mode & 0777) == 0700)
        KERNEL(SYS_fchown, fd, uid, -1);
    KERNEL(SYS_close, fd);
}
