"""Every limit that Weir sets, with its reason. docs/limits.md says what happens past each."""

KB = 1024
MB = 1024 * KB

# A page is held until it ends, or this long. Few pages are larger, and each held one costs memory.
HOLD_BYTES = 6 * MB
# Once a worker holds this much for one client, its long pages are judged in stretches at once.
HELD_BYTES = 24 * MB
# A page that is still arriving after this long is judged on what has come, so that it starts to show.
HOLD_SECONDS = 3.0
# The rest of such a page is judged and passed on in stretches of this size or age.
STRETCH_BYTES = 512 * KB
STRETCH_SECONDS = 0.2
# A response that can only be changed whole, such as a feed, is waited for this long. No script uses a part.
WHOLE_SECONDS = 30.0
# Under mitmdump, an upload declared no longer than this is held, so that other addons can read or refuse it.
HELD_UPLOAD_BYTES = 1 * MB

# Real pages shrink about 5 times, and repetitive ones 100. Past both figures, a body is a bomb.
EXPANSION_RATIO = 200
EXPANSION_FREE_BYTES = 16 * MB
# Servers stack two codings by mistake. Each further one multiplies the expansion.
CODINGS = 3
# The most that one piece may expand to, whatever came before it: a worker holds all of it at once.
EXPANSION_PIECE_BYTES = 64 * MB
# A longer document is parsed in parts, since a tree can take fifty times the memory of its markup.
PARSE_BYTES = 2 * MB
# Real pages are long for their scripts and data, not their tags. With this few, a held page is parsed whole.
PARSE_TAGS = 100_000
# html5lib is quadratic in nesting and in attributes. A page that takes it longer goes to turbohtml.
REFERENCE_SECONDS = 0.5
# Each character costs time in the features. A longer field is sampled throughout.
FIELD_CHARS = {"title": 200, "headings": 600, "body": 5000, "links": 1200, "meta": 700, "images": 400}
# A page with less text than this outside its links is read with the prose in its scripts' data.
THIN_CHARS = 500
# Of that data, no more is searched. It takes some 10 ms, and yields more prose than the body can hold.
EMBEDDED_CHARS = 512 * KB

# A feed is parsed whole, at some 10 ms and 10 MB for each MB. Real answers are under 1 MB.
FEED_BYTES = 6 * MB
# An answer with no results is little more than the site's menus. A longer one has items of an unknown shape.
EMPTY_FEED_CHARS = 100 * KB
# A feed has up to a hundred items, and each character costs time. A longer text is sampled throughout.
ITEM_CHARS = 600
# A feed is asked for again and again. An item that is taken out of it makes one row in this time.
ITEM_REPEAT_SECONDS = 600
# YouTube channels whose handles a worker remembers: more than a school comes across in a day.
CHANNEL_HANDLES = 20_000

# A corpus line or a page file is read whole. The longest real ones are a few MB.
RECORD_BYTES = 128 * MB
# The largest public lists, of some five million domains, take about 130 MB as text.
LIST_BYTES = 200 * MB
# An archive of lists is unpacked in memory. UT1's holds one list of that size, and some sixty small ones.
ARCHIVE_BYTES = 400 * MB
ARCHIVE_FILES = 10_000
# A header that a profile sets. Servers commonly refuse a line of more than 8 KB.
SET_HEADER_CHARS = 4000
# A download is held until this much has come. Tar's signature, the latest that Weir looks for, ends at 262.
SIGNATURE_BYTES = 264
# What a script fetches may be a live stream, which must not wait. A program shows itself within this.
FETCHED_SIGNATURE_BYTES = 16
# An organisation's name and contact are a line each. Its logo is in the policy, which is stored whole.
ORGANISATION_CHARS = 200
LOGO_BYTES = 128 * KB

# An allowed page's words stay in a worker's memory, so that it can be labelled, and no longer than this.
RECENT_SECONDS = 3600
RECENT_PAGES = 2000
# After a label, a worker judges this many of the admin's latest pages again: an hour of brisk browsing.
REACH_PAGES = 200
# It rests this many times as long as each took, so that other pages have two thirds of its time.
REACH_REST = 2

# Each category adds a column to the models, and so time to every verdict.
CATEGORIES = 200
CATEGORY_NAME_CHARS = 60
# Hosts whose labels hint at their other pages. Each snapshot holds them all. The least recent gives way.
LABELLED_HOSTS = 10_000
# The latest labels that are kept of each. Five that agree outweigh any small page.
LABELS_A_HOST = 5
# Longer addresses are cut before they are stored.
URL_CHARS = 2000
# Addresses inside one address, as when an archive shows a translator's page. People nest two or three.
NESTED_ADDRESSES = 16

# What Redis holds for the consoles to archive, in about 30 MB of its memory.
ACTIVITY_ROWS = 100_000
# The default bound on the archive's files: room for ten million rows, a busy week of 500 pupils.
ARCHIVE_MB = 6000
# A search of addresses reads about this many rows a call, a second's work, and then says where to go on.
ARCHIVE_SEARCH_ROWS = 1_000_000
# From this share of the bound, the console warns that days will be deleted early.
ARCHIVE_WARNING = 0.8
# Left free on the disk, since Redis takes no change on a full one. The least is a busy household's week.
ARCHIVE_SPARE_BYTES, ARCHIVE_LEAST_BYTES = 500 * MB, 50 * MB
# The longest that activity can be kept, and years in which every platform can convert local time.
REPORT_DAYS, REPORT_YEARS = 3660, (1971, 2999)
# Blocked and warned pages that a report lists: some ten sheets of paper. Its CSV has them all.
REPORT_ROWS = 300
# The latest warned and blocked pages keep their words, about 2 KB each. An older one is fetched afresh.
ACTIVITY_WORDS = 5000
# Rows that a worker keeps while Redis is away. Older ones are dropped.
ACTIVITY_BACKLOG = 10_000

# The body of a search is held whole. YouTube's, with all that it says of the browser, is some 10 KB.
SEARCH_BODY_BYTES = 256 * KB
# Of one search. Google heeds 32 words.
SEARCH_CHARS = 2000
# Different texts in one request. An advanced search has three fields.
SEARCH_TEXTS = 16
# An alert keeps this much of a search.
ALERT_WORDS_CHARS = 300
# So many different pages of one harm, within this time, open an alert. One may be an accident, or an error.
ALERT_PAGES = 3
ALERT_PAGES_SECONDS = 15 * 60
# After this long a quiet, the same person and harm are a new matter.
ALERT_GAP_SECONDS = 24 * 3600
# An urgent alert that goes on is announced again, this often at most.
ALERT_REMINDER_SECONDS = 3600
# Searches and pages kept for alerts, in about 4 MB. The oldest go first.
ALERT_EVENTS = 20_000
# Of one client and one harm, in one worker: more than a person types.
ALERT_EVENTS_A_MINUTE = 10
# Shown with each alert in a list.
ALERT_EVENTS_LISTED = 5
# A person who was told of an alert is not stopped to be told the same again for this long.
TOLD_SECONDS = 3600
# E-mail addresses and chats that messages go to. Each may keep a thread of the console waiting.
DESTINATIONS = 10
# One attempt to deliver a message.
MESSAGE_SECONDS = 30
# The pause after each failure in a row, and from then on the last.
MESSAGE_PAUSES = (2, 10, 60, 300, 900)
# A message that is not delivered by then is dropped. This outlasts a mail server's bad weekend.
MESSAGE_DAYS = 3
# A lock outlasts the work that it is for, and is soon free if its holder dies.
LOCK_SECONDS = 2 * MESSAGE_SECONDS

# Redis answers in under a millisecond, so silence for this long is an outage.
REDIS_SECONDS = 5.0
# A Sentinel that is silent this long is passed over for the next.
SENTINEL_SECONDS = 1.0
# A change waits this long for every replica. After that, one is enough.
REPLICA_SECONDS = 2.0
# The console does without the answer of a worker that is silent this long.
ANSWER_SECONDS = 2.0
# A change waits this long for a worker that makes no progress with it.
APPLY_SECONDS = 10.0
# A worker that lost Redis is back within this time, or it is taken for dead.
REJOIN_SECONDS = 1.5

# More than the cores of any machine that Weir is likely to meet, and each costs up to 250 MB.
WORKERS = 64
# Memory for each worker that is started unasked: its usual size, its BUFFERED_BYTES, and room for the rest.
WORKER_BYTES = 1024 * MB
# The most that are started unasked. They serve some thousands of people, and a larger machine has other work.
DEFAULT_WORKERS = 8
# Hosts for which a worker keeps a certificate, and TLS sessions with origins. Each takes a few KB.
TLS_HOSTS = 4096
# A resumed session skips the check of the origin's certificate. Chromium too resumes for an hour in TLS 1.2.
TLS_SESSION_SECONDS = 3600.0
# An origin that has not accepted a connection by now gets an error page.
CONNECT_SECONDS = 20.0
# Behind an upstream proxy, a name is looked up only for the address guards, and may get no answer at all.
# It is waited for this long or, after so many silences in a row, for a while only as long as a LAN needs.
GUARD_LOOKUP_SECONDS, GUARD_SILENCES, GUARD_BRIEF_SECONDS, GUARD_BRIEF_FOR_SECONDS = 2.0, 3, 0.05, 300.0
# A balancer sends the PROXY protocol's header as soon as it has connected.
PROXY_HEADER_SECONDS = 5.0
# ICAP connections of one worker. Squid needs one for each message that it is waiting on.
ICAP_CONNECTIONS = 4096
# An ICAP connection that is silent this long is closed. Squid's own `read_timeout` is as long.
ICAP_SILENCE_SECONDS = 900.0
# Weir asks for no preview bytes: Squid would hold a live stream until it had them. Others may send some.
ICAP_PREVIEW_BYTES = 64 * KB
# Intermediate certificates that an origin leaves out: fetches for one handshake (and redirects of one fetch),
# and the size of each. Chromium allows itself 5 and 64 KB.
ISSUER_FETCHES = 5
ISSUER_BYTES = 64 * KB
# One such fetch holds up a handshake, which has CONNECT_SECONDS in all.
ISSUER_SECONDS = 8.0
# Fetched certificates that a worker keeps, and for how long. A fetch that failed is tried again much sooner.
ISSUERS = 256
ISSUER_KEPT_SECONDS = 24 * 3600.0
ISSUER_RETRY_SECONDS = 10.0
# An origin that asked for a client certificate, and hangs up this soon without a word, has refused us.
REFUSAL_SECONDS = 3.0
# A client that is silent this long in a tunnel that may pass unread is taken to wait for the server.
SILENCE_SECONDS = 0.25
# Idle connections to origins that one client's connection keeps. Each costs a file descriptor.
IDLE_ORIGINS = 8
# An HTTP/2 client may have this many requests open, and an HTTP/1 origin needs a connection for each.
ORIGIN_CONNECTIONS = 100
# A page that is fetched for a person who waits is read for this long, and judged on what has come.
FETCH_SECONDS = 10.0
# What one HTTP/2 stream may have in flight, and waiting for a slow receiver. It allows 80 MB/s at 50 ms.
WINDOW_BYTES = 4 * MB
# Of one HTTP/1 request or response. Chromium itself accepts no more.
HEADER_BYTES = 256 * KB

# What follows is for one worker, and a client is an address. Thirty people may share one, or loopback.
# Descriptors that a process asks the system for, and those of them that are kept from connections.
OPEN_FILES = 65_536
SPARE_FILES = 1024
# Sockets to clients and origins. An idle one without TLS costs some 30 KB.
SOCKETS = 16_384
# One client's. A browser keeps up to 256 connections, each with another to its origin, and seldom a tenth.
CLIENT_SOCKETS = 8192
# A closed connection's unsent bytes wait this long, as long as mitmproxy keeps an idle connection.
LINGER_SECONDS = 600
# Pages that are held, and bytes that wait for a slow receiver.
BUFFERED_BYTES = 384 * MB
# One client's: enough for some sixty paused HTTP/2 videos, with a full window each.
CLIENT_BUFFERED_BYTES = 256 * MB
# Different names being looked up at once. A page brings up to a hundred, each answered in milliseconds.
LOOKUPS = 8192
CLIENT_LOOKUPS = 256
# Threads for names that only the system's resolver may know. A client has one at a time.
SYSTEM_LOOKUPS = 16
# As long as glibc waits for one silent server.
LOOKUP_SECONDS = 10.0
# MAC addresses that are remembered: many times what a school has, even with IPv6 addresses that change daily.
NEIGHBOURS = 65_536
# Addresses of each family that are tried for a host. Each attempt that hangs holds a descriptor.
HOST_ADDRESSES = 8
# A worker collects garbage after this many new objects. At Python's 2,000 it would go through each open
# request several times, for 5% of a visit's CPU. Older objects are looked at about as often as by default,
# since a closed connection's layers and their buffers are among them.
COLLECT_THRESHOLDS = (20_000, 1, 1)
# A client's time in one pass of the event loop. Its other connections then wait for the next, which has a
# cost: at 1 ms, half of the steps of an ordinary visit would wait.
TURN_SECONDS = 0.003
# Reading and judging an ordinary page takes less. The longest pages take a hundred times this.
STEP_SECONDS = 0.005
# A client is heavy once it has wanted more than its turn for this share of the last second.
HEAVY_LOAD = 0.4
# While others are active, it waits between these multiples of each step's length: more for longer steps.
HEAVY_WAIT = (2, 9)
# A connection that has moved more than most pages queues apart from its client's others, for a while.
BULK_BYTES = 256 * KB
BULK_SECONDS = 15.0
# /healthz waits this long for a worker's sign of life. The slowest page takes a fraction of it.
HEALTH_SECONDS = 2.0
# A worker that has given none for this long is not counted as serving.
SILENT_WORKER_SECONDS = 5.0
# After this long it is restarted. A machine that is only busy, or swapping, has recovered by then.
STUCK_WORKER_SECONDS = 60.0

# The body of an API call, unless it uploads a file. The console holds it whole.
API_BODY_BYTES = 256 * KB
# Levels of an API call's JSON. The deepest part of a policy is at the sixth.
JSON_DEPTH = 32
# Enough for the largest list to be uploaded over Wi-Fi.
API_BODY_SECONDS = 120
# From one address off this machine. A browser opens six.
CONSOLE_CONNECTIONS = 64
# The shortest and longest console password. Guessing is throttled, so eight is enough.
PASSWORD_CHARS = (8, 256)
# A browser that has not used the console for this long is signed out.
SESSION_SECONDS = 30 * 86400
# Signed-in browsers and unused links of one account. Those that would expire first go first.
SESSIONS = 200
# An account's name. It has room for an e-mail address.
ACCOUNT_CHARS = 100
# More classes than any teacher has.
TEACHER_GROUPS = 200
# A school day. What should last longer is an admin's decision.
TEACHER_PASS_MINUTES = 8 * 60
# An audit covers a whole school year, and is made some weeks after its end.
AUDIT_DAYS = 400
# 250 a day for that long, in about 30 MB of Redis's memory.
AUDIT_ENTRIES = 100_000
# The same look again within this time is not logged again, since live screens ask every few seconds.
AUDIT_LOOK_SECONDS = 600
# Looks that are remembered for that. One that is forgotten is only logged twice.
AUDIT_LOOKS = 1000
# A one-time link stays in terminals and logs, so it must not work for long.
LINK_SECONDS = 86400
# A rate is a burst, then one more every so many seconds. Bulk work belongs to `weir learn`.
LABEL_RATE = (2000, 0.05)
# Wrong passwords from one client.
GUESS_RATE = (5, 60.0)
# The same from the whole network, where a client can change its address at will.
GUESS_RATE_IN_ALL = (30, 20.0)
# Wrong directory passwords for one name, from all devices. Each also counts towards the directory's lockout.
GUESS_RATE_FOR_NAME = (8, 120.0)
# A person's phone, laptop and tablet, and a few shared computers. A lent password serves no whole class.
SIGNED_IN_DEVICES = 5
# Passwords that are being tried on a directory. One that hangs then holds only some of the console's threads.
DIRECTORY_BINDS = 12
# To reach a directory's server, and for each of its answers.
DIRECTORY_SECONDS = 10
# How old the copy of a directory may get, and how soon a reading that failed is tried again.
DIRECTORY_REFRESH_SECONDS, DIRECTORY_RETRY_SECONDS = 300, 60
# People, and groups. Every worker holds them all, so a district narrows them to its schools.
DIRECTORY_ENTRIES = 100_000
# Groups that are given a profile or a role. Each change to them is checked against all their pairs.
MAPPED_GROUPS = 200
# A group's name is its distinguished name where two groups share a short one.
GROUP_NAME_CHARS = 300
# Openings of the labeller by a client that is not signed in. Each costs every worker a verdict.
LOOK_RATE = (60, 0.5)
# Requests, suggestions and continues by one client. Each is synced to disk, and may ring a phone.
ASK_RATE = (20, 30.0)
# Requests that wait for review: more than an admin would read.
REQUESTS = 500
# Of those, one client's, so that nobody crowds out the others.
CLIENT_REQUESTS = 20
# A request that nobody has answered by now is dropped.
REQUEST_SECONDS = 30 * 86400
# What a person may write with a request.
NOTE_CHARS = 300
# Pages fetched at once to start a category. More belong in a corpus.
EXAMPLE_PAGES = 20

# Anyone may continue past a warning, so what one client can store is bounded. Its oldest go first.
CONTINUES = 50
# Each change that waits holds the policy twice.
WAITING_CHANGES = 20
# Of a pass or a pause. What should last longer than a month is a rule or a schedule.
TIMED_MINUTES = 31 * 24 * 60
# Devices seen, and failing handshakes: more than a school has, or an admin would read. The oldest go first.
LAST_SEEN = 5000
# More front pages than a school opens in a week, in 4 MB of each worker's memory.
KNOWN_SITES = 19_200
# A school's thousands of devices, users and rules take a tenth of this.
POLICY_BYTES = 8 * MB
# To download a list: enough for the largest on a slow line.
LIST_SECONDS = 300

# A scrape waits this long for Redis and the workers, and then gives what they last said.
SCRAPE_SECONDS = 1.0
# Taken on the disk in advance for each file of a worker's counts. It holds some 6,000 series.
METRIC_FILE_BYTES = 1 * MB
# Pairs grow with the square of the categories. With more, /metrics gives only the confusions that have
# occurred.
PAIRED_CATEGORIES = 40
# The totals that the overview shows. Each expires once it can no longer be shown.
HISTORY = {"minute": 60, "hour": 24, "day": 30}
