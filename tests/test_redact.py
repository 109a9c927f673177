import pytest

from clinic.i18n import _
from clinic.redact import MASK, label, mask_numbers, mask_secrets, printable


@pytest.mark.parametrize(
    "text",
    [
        "export API_KEY=hunter2",
        "rejected key=hunter2",
        "{'user': 'bob', 'pwd': 'hunter2'}",
        '{"pass": "hunter2"}',
        "user=bob pass=hunter2",
        "smtp:\n  pass: hunter2",
        "connect(pw='hunter2')",
        "DB_PW=hunter2 is wrong",
        "dbPass: hunter2",
        "PWD=hunter2;UID=bob",
        "login --pass hunter2",
        "1Password: token: hunter2",
        "1PASSWORD=hunter2",
        "primary_key=True,password=hunter2",
        "define('DB_PASSWORD', 'hunter2');",
        'define( "AUTH_SALT", "hunter2" );',
        "- name: DB_PASSWORD\n  value: hunter2",
        "  11→- name: DB_PW\n  12→  value: hunter2",
        "{'Name': 'API_KEY',\n 'Value': 'hunter2'}",
        '<add key="DbPassword" value="hunter2"/>',
        "ParameterKey=DBPassword,ParameterValue=hunter2",
        '{"auths": {"example.org": {"auth": "hunter2hunter2=="}}}',
        "smtp://me@example.org:a/hunter2@mail",
        "root:hunter2@tcp(db:3306)/shop",
        "fetch me:hunter2@example.org/a",
        "gh secret set DEPLOY --body hunter2",
        '{"name": "API_KEY", "value": "hunter2"}',
        "DB_PASSWORD='two hunter2 words' make",
        '{"accessToken": "hunter2"}',
        '{\\"client_secret\\":\\"hunter2\\"}',
        "curl -H 'Authorization: Bearer hunter2'",
        "curl -u me:hunter2 example.org",
        "login --api-key hunter2",
        "mysql -uroot -phunter2",
        "postgres://me:hunter2@db/app",
        "https://example.org/hook?sig=hunter2",
        "sk-" + "hunter2" * 3,
        "ghp_" + "hunter2" * 3,
        "npm_" + "hunter2" * 5,
        "docker login -u me -p hunter2 example.org",
        "redis-cli -a hunter2 ping",
        "sshpass -p 'two hunter2' ssh",
        "openssl enc -pass pass:hunter2",
        "curl -ume:hunter2 example.org",
        "echo hunter2 | sudo -S ls",
        "echo hunter2 | docker login --password-stdin",
        "aws configure set aws_secret_access_key hunter2",
        "SECRET_KEY_BASE=hunter2 rails s",
        "GITHUB_PAT=hunter2",
        "PASSWORD=a&b,hunter2",
        "Server=db;Pwd=hunter2;",
        "Cookie: theme=dark; sid=hunter2",
        "Authorization: ApiKey hunter2",
        "postgres://me:p@hunter2@db/app",
        "postgres://me:a/hunter2@db/app",
        "https://hooks.slack.com/services/T0/B0/hunter2",
        "<password>hunter2</password>",
        "password => 'hunter2'",
        "os.environ['API_KEY'] = 'hunter2'",
        "Incorrect API key provided: hunter2.",
        "invalid token 'hunter2'",
        "my password is hunter2",
        "CREATE USER me IDENTIFIED BY 'hunter2'",
        "数据库密码：hunter2",
        "-----BEGIN PGP PRIVATE KEY BLOCK-----\nhunter2",
        "-----BEGIN PRIVATE KEY-----\nhunter2\n-----END PRIVATE KEY-----",
    ],
)
def test_secrets_are_masked(text):
    assert "hunter2" not in mask_secrets(text)


@pytest.mark.parametrize(
    "text",
    [
        '"input_tokens": 5',
        "git push origin task-1234567890123",
        "a basic understanding",
        "mkdir -p a",
        "1Password: failed to fill whole buffer",
        "Column(Integer, primary_key=True)",
        "sort_key=created_at",
        "Set `use_auth_token=False`.",
        "ssh://git@example.org/shop.git",
        "pwd: error retrieving current directory",
        "pass: 12, fail: 0",
        "The tests must pass: run them twice.",
        "bypass=always",
        "fields = ['password', 'email']",
        "pull node:20@sha256:0a1b",
        "install npm:left-pad@1.3.0",
        '{"auth": "oauth"}',
        "GITHUB_TOKEN is not set",
        "password authentication failed",
        "Unexpected token '<'",
        "MAX_OUTPUT_TOKENS=8000",
        "--- PASS: TestCart",
        "PWD=/srv/shop",
        "http://localhost:3000/@vite/client",
        "npm_config_registry is unset",
    ],
)
def test_ordinary_text_is_kept(text):
    assert mask_secrets(text) == text


def test_a_label_is_one_short_line_without_anything_opaque():
    assert (
        label("\x1b[31merror:\x1b[0m\n bad key Zx81kQ0aLm29Pq7Rt5Uv3W") == "error: bad key [secret]"
    )
    assert label("bad key acme_Zx81kQ0aLm29Pq7Rt5Uv3W") == "bad key acme_[secret]"
    assert len(label("word " * 500)) == 160


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("│ Error: the state is locked │", "Error: the state is locked"),
        ("  ╰─▶ cannot open ──────", "▶ cannot open"),
        ("| error: a | b |", "error: a | b"),
        ("/versions/2.1.240/claude: not found", "/versions/2.1.240/claude: not found"),
        (f"fatal: bad object {'9fceb02d0a' * 4}", f"fatal: bad object {'9fceb02d0a' * 4}"),
        (f"rejected {'9fceb02d0a' * 4}", "rejected 9fceb02…"),
    ],
)
def test_a_label_is_readable(line, shown):
    assert label(line) == shown


def test_numbers_are_masked_but_not_within_names():
    assert mask_numbers("python3: port 8080 at 3fa9c01d, 1.5s") == "python3: port N at N, N.Ns"


def test_control_characters_are_spelt_out():
    assert printable("a\x1b]0;x\x07\r\u202e\n\t界") == "a\\x1b]0;x\\x07\\r\\u202e\n\t界"


def test_a_field_is_never_read_as_a_template():
    filled = _("{name}: {count:call|calls}, {cost:usd}", name="{x}", count=1200, cost=0.001)
    assert filled == "{x}: 1,200 calls, <$0.01"


@pytest.mark.parametrize(
    "text",
    [
        "sqlcmd -S db -U sa -P {}",
        "unzip -P {} tiles.zip",
        "ldapsearch -x -w {}",
        "smbclient //host/share -U ada%{}",
        "lftp -u ada,{} host",
        "ConvertTo-SecureString '{}' -AsPlainText",
        "machine host login ada password {}",
        "define( 'DB_PASSWORD' , '{}' );",
        "- name: PASS\n  value: {}",
        "'value': '{}', 'name': 'API_TOKEN'",
        "jdbc:oracle:thin:ada/{}@db:1521",
    ],
)
def test_a_password_is_known_by_its_place_in_a_command(text):
    masked = mask_secrets(text.format("Opensesame"))
    assert "Opensesame" not in masked
    assert masked.startswith(text.partition("{")[0].rstrip("'") + MASK)


@pytest.mark.parametrize(
    "text", ["bash: pass: command not found", "Unexpected token: }", "unzip -p tiles.zip a.txt"]
)
def test_what_only_stands_where_a_password_might_is_kept(text):
    assert label(text) == text
