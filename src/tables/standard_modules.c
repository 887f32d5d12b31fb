// The top-level modules of Python's standard library on Linux, by release.
#include <string.h>

#include "base/vec.h"
#include "tables/tables.h"

// From sys.stdlib_module_names and the folders of CPython 3.6 to 3.13, and "What's New" for 3.14
// and 3.15. Windows' modules are left out. Private ones are not told apart by release.
static const struct {
    unsigned first, last; // minor releases; 0 for no bound
    const char *names;    // each has a space after it
} rows[] = {
    {0, 0,
     "abc antigravity argparse array ast asyncio atexit base64 bdb binascii bisect builtins bz2 "
     "cProfile calendar cmath cmd code codecs codeop collections colorsys compileall concurrent "
     "configparser contextlib copy copyreg csv ctypes curses datetime dbm decimal difflib dis "
     "doctest email encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch "
     "fractions ftplib functools gc genericpath getopt getpass gettext glob grp gzip hashlib "
     "heapq hmac html http idlelib imaplib importlib inspect io ipaddress itertools json keyword "
     "linecache locale logging lzma mailbox marshal math mimetypes mmap modulefinder "
     "multiprocessing netrc ntpath nturl2path numbers opcode operator optparse os pathlib pdb "
     "pickle pickletools pkgutil platform plistlib poplib posix posixpath pprint profile pstats "
     "pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib "
     "resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal site "
     "smtplib socket socketserver sqlite3 sre_compile sre_constants sre_parse ssl stat "
     "statistics string stringprep struct subprocess symtable sys sysconfig syslog tabnanny "
     "tarfile tempfile termios textwrap this threading time timeit tkinter token tokenize trace "
     "traceback tracemalloc tty turtle turtledemo types typing unicodedata unittest urllib uuid "
     "venv warnings wave weakref webbrowser wsgiref xml xmlrpc zipapp zipfile zipimport zlib "},
    {0, 0,
     "__future__ _abc _ast _asyncio _bisect _blake2 _bootlocale _bootsubprocess _bz2 _codecs "
     "_codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr _codecs_tw _collections "
     "_collections_abc _colorize _compat_pickle _compression _contextvars _crypt _csv _ctypes "
     "_curses _curses_panel _datetime _dbm _decimal _dummy_thread _elementtree _frozen_importlib "
     "_frozen_importlib_external _functools _gdbm _hashlib _heapq _imp _interpchannels "
     "_interpqueues _interpreters _io _json _locale _lsprof _lzma _markupbase _md5 "
     "_multibytecodec _multiprocessing _opcode _opcode_metadata _operator _osx_support _pickle "
     "_posixshmem _posixsubprocess _py_abc _pydatetime _pydecimal _pyio _pylong _pyrepl _queue "
     "_random _sha1 _sha2 _sha256 _sha3 _sha512 _signal _sitebuiltins _socket _sqlite3 _sre _ssl "
     "_stat _statistics _string _strptime _struct _suggestions _symtable _sysconfig _thread "
     "_threading_local _tkinter _tokenize _tracemalloc _typing _uuid _warnings _weakref "
     "_weakrefset _zoneinfo __main__ "},
    {0, 7, "macpath "},
    {0, 8, "dummy_threading "},
    {0, 9, "formatter parser symbol "},
    {0, 10, "binhex "},
    {0, 11, "asynchat asyncore distutils imp smtpd "},
    {0, 12,
     "aifc audioop cgi cgitb chunk crypt imghdr lib2to3 mailcap nis nntplib ossaudiodev pipes "
     "sndhdr spwd sunau telnetlib uu xdrlib "},
    {7, 0, "contextvars dataclasses "},
    {9, 0, "graphlib zoneinfo "},
    {11, 0, "tomllib "},
    {14, 0, "annotationlib compression "},
    {15, 0, "profiling "},
};

static bool is_listed(const char *names, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = names; length && (at = strstr(at, name)); at++)
        if ((at == names || at[-1] == ' ') && at[length] == ' ')
            return true;
    return false;
}

Answer is_standard_module(const char *name, unsigned minor)
{
    EACH_ROW (row, rows) {
        if (!is_listed(row->names, name))
            continue;
        if (!minor)
            return row->first || row->last ? ANSWER_UNSURE : ANSWER_YES;
        return answer_of(minor >= row->first && (!row->last || minor <= row->last));
    }
    return ANSWER_NO;
}
