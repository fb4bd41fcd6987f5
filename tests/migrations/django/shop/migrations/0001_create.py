from django.db import migrations, models


class Migration(migrations.Migration):
    atomic = False
    operations = [
        migrations.CreateModel(
            "Visit",
            [
                ("id", models.AutoField(primary_key=True)),
                ("page", models.CharField(max_length=5)),
                ("seconds", models.IntegerField()),
            ],
            {"db_table": "visits"},
        ),
        migrations.RunSQL("""CALL domino.execute($$
            CREATE STREAM page_totals AS (SELECT page, count(*) AS visits FROM STREAMING visits GROUP BY page) $$)"""),
        migrations.RunSQL("CREATE INDEX by_visits ON page_totals (visits)"),
    ]
