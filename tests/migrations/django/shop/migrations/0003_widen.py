from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("shop", "0002_replace")]
    operations = [
        migrations.RunSQL(
            """CALL domino.alter_source($$ ALTER TABLE visits ALTER page TYPE text, ALTER seconds TYPE bigint $$)""",
            state_operations=[
                migrations.AlterField("Visit", "page", models.TextField()),
                migrations.AlterField("Visit", "seconds", models.BigIntegerField()),
            ],
        ),
    ]
